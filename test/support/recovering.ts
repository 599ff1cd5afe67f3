import { deliverWake, runKeepers, until } from "./clock.js";
import { fieldsIn } from "./visitor.js";

/** Counts a recovery in the dashboard. `send` then presses its button, and gives the path of its report. */
export async function countRecovery(pages, endpoint, also = "") {
  const form = `/endpoints/${endpoint.id}/recover`;
  const html = await pages.html(`${form}?count=1&since=2000-01-01${also && `&also=${also}`}`);
  return {
    html,
    count: Number(/Deliveries to send: (\d+)/.exec(html)?.[1] ?? 0),
    async send() {
      const { location } = await pages.browser.post(pages.home + form, fieldsIn(html));
      await runKeepers();
      return location.replace(pages.home, "");
    },
  };
}

export const recover = async (...args) => (await countRecovery(...args)).send();

/**
 * Wakes the endpoint, and runs `work` while its `nth` request from now awaits its answer. False if
 * it makes no such request.
 */
export async function whileInFlight({ id, host }, work, nth = 1) {
  const { answer } = host;
  const heldAt = host.requests.length + nth;
  let [isDone, hasEnded] = [false, false];
  host.answer = async (...args) => {
    if (host.requests.length === heldAt) await until(() => isDone);
    return typeof answer === "function" ? answer(...args) : answer;
  };
  const sending = deliverWake(id).finally(() => (hasEnded = true));
  await until(() => hasEnded || host.requests.length >= heldAt);
  const wasInFlight = !hasEnded;
  try {
    if (wasInFlight) await work();
  } finally {
    isDone = true;
    await sending;
    host.answer = answer;
  }
  return wasInFlight;
}
