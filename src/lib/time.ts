export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function iso(time: number): string {
  return new Date(time).toISOString();
}

export function isoOrNull(time: number | null): string | null {
  return time === null ? null : iso(time);
}

export function startOfUtcDay(time: number): number {
  return time - (time % DAY);
}

export function endOfUtcDay(time: number): number {
  return startOfUtcDay(time) + DAY;
}
