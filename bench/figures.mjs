export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export const atLeast = (target, value) => ({
  value,
  target: `${target} or more`,
  met: value >= target,
});
export const atMost = (target, value) => ({
  value,
  target: `${target} or less`,
  met: value <= target,
});
