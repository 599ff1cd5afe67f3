/** The dashboard's only script. Without it, pages still work, but don't copy or update. */
export const SCRIPT = `
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = "recado_zone=" + encodeURIComponent(zone) + "; path=/dashboard; max-age=31536000; samesite=lax";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  await navigator.clipboard.writeText(source.textContent);
  button.textContent = button.dataset.copied;
});

// A second click would make a second endpoint, secret or event.
let sentAt = 0;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (Date.now() - sentAt < 2000) event.preventDefault();
  else sentAt = Date.now();
});

// Reloading a page that shows a secret must not send its form again.
const next = document.querySelector("[data-next]");
if (next) history.replaceState(null, "", next.href);

document.querySelector("[aria-invalid=true]")?.focus();

// While a page has data-refresh, each of its data-live parts follows the server.
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
async function follow(delay) {
  if (!delay) return;
  await new Promise((resolve) => setTimeout(resolve, delay));
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response?.redirected) return location.reload();
  if (!response?.ok) return follow(delay);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement?.id;
  for (const part of page.querySelectorAll("[data-live]")) {
    if (shown.get(part.id) === part.innerHTML) continue;
    shown.set(part.id, part.innerHTML);
    document.getElementById(part.id)?.replaceChildren(...part.childNodes);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  follow(Number(page.body.dataset.refresh));
}
follow(Number(document.body.dataset.refresh));
`;
