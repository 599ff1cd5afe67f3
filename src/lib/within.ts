/** Returns the result of `work`, or undefined if that takes longer than `ms`. The work itself goes on. */
export async function within<Result>(
  ms: number,
  work: Promise<Result>,
): Promise<Result | undefined> {
  const { promise: late, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(resolve, ms);
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
