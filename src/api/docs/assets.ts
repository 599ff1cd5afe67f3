import { THEME } from "../../platform/theme/theme.js";

export const STYLES = `${THEME}
body { display: grid; grid-template-columns: 250px minmax(0, 1100px); gap: 28px; padding: 24px; justify-content: center; }
header { position: sticky; top: 24px; align-self: start; max-height: calc(100vh - 48px); overflow: auto; padding: 4px; }
h1 { font-size: 1.2rem; margin-bottom: 12px; }
h2 { font-size: 1.3rem; }
main > h2 { margin-top: 24px; }
h3 { font-size: 1.1rem; }
p { max-width: 80ch; overflow-wrap: anywhere; }
nav { font-size: 0.9rem; }
nav a { display: block; padding: 3px 0; text-decoration: none; }
nav summary { margin-left: 14px; list-style-position: outside; }
nav details a { padding-left: 14px; }
summary { padding: 3px 0; font-weight: 600; }
[id] { scroll-margin-top: 24px; }
tr:target { background: var(--warn-soft); }
table { font-size: 0.9rem; }
th:nth-child(2) { white-space: nowrap; }
.split { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 12px 28px; align-items: start; }
.step { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); padding-top: 14px; border-top: 1px solid var(--line); }
.step strong, .keep { display: block; }
.keep { margin-top: 8px; }
.fields { margin: 4px 0 0; padding: 0; list-style: none; font-size: 0.9rem; overflow-wrap: anywhere; }
.fields li { padding: 7px 0; border-top: 1px solid var(--line); }
.fields li > code { font-weight: 700; }
.exchange { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; }
.caption { display: flex; justify-content: space-between; align-items: center; min-height: 28px; font-weight: 600; }
.answer { margin-top: 6px; }
button {
  min-width: 76px; padding: 2px 12px; border: 1px solid var(--edge); border-radius: 6px;
  background: var(--card); color: var(--text); font: inherit; font-size: 0.85rem; cursor: pointer;
}
@media (max-width: 1100px) { .split, .step { grid-template-columns: minmax(0, 1fr); } }
@media (max-width: 800px) {
  body { display: block; padding: 12px; }
  header { position: static; max-height: none; margin-bottom: 16px; }
  nav { display: grid; grid-template-columns: 1fr 1fr; column-gap: 12px; }
  pre { padding: 8px; font-size: 0.78rem; }
  th:first-child { width: 52%; }
  th, td { padding-right: 6px; }
}`;

/** This script only adds the Copy buttons. The rest of the page works without it. */
export const SCRIPT = `
for (const button of document.querySelectorAll(".exchange button")) {
  const request = button.closest(".exchange").querySelector(".request");
  button.hidden = false;
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.addEventListener("click", async () => {
    const copied = await navigator.clipboard?.writeText(request.textContent).then(() => true, () => false);
    // Where the clipboard is refused, the reader's own keys can copy a selection.
    if (!copied) getSelection().selectAllChildren(request);
    button.textContent = copied ? "Copied" : "Selected";
  });
}
`;
