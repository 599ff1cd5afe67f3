const POLL_MS = 2;
const MOST_POLLS = 10_000;

/** Like `until`, for what dozens may wait on at once. If they all spun, the test itself would get no turn. */
export async function idleUntil(isTrue) {
  for (let polls = 0; !isTrue(); polls++) {
    if (polls > MOST_POLLS) throw new Error(`This never came true: ${isTrue}`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** Waits until `count()` has stood still for a few polls. No check depends on how long that takes. */
export function untilQuiet(count) {
  let [last, polls] = [count(), 0];
  return idleUntil(() => {
    polls = count() === last ? polls + 1 : 0;
    last = count();
    return polls > 3;
  });
}
