import type { Locale } from "../contract/tenants.js";
import { DAY, HOUR, iso, MINUTE, SECOND } from "../lib/time.js";

const UNITS = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
  ["second", SECOND],
] as const;

/** The zone that the browser reported, if there is such a zone. */
export function zoneOrUtc(timeZone: string | undefined): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: timeZone ?? "UTC" }).resolvedOptions()
      .timeZone;
  } catch {
    return "UTC";
  }
}

/** Times and numbers in one reader's language and zone. */
export class Format {
  readonly #times = new Map<boolean, Intl.DateTimeFormat>();

  constructor(
    private readonly locale: Locale,
    readonly zone: string,
  ) {}

  number(value: number): string {
    return value.toLocaleString(this.locale);
  }

  /** In the decimal units that D1's limits use. */
  bytes(size: number): string {
    const [unit, scale] = size >= 1e9 ? ["gigabyte", 1e9] : ["megabyte", 1e6];
    return (size / scale).toLocaleString(this.locale, {
      style: "unit",
      unit,
      maximumFractionDigits: 1,
    });
  }

  /** Rounded, in the largest unit that it fills. */
  span(ms: number): string {
    const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? UNITS[3];
    return (ms / size).toLocaleString(this.locale, {
      style: "unit",
      unit,
      unitDisplay: "long",
      maximumFractionDigits: 1,
    });
  }

  /** With its year, unless that is this one. */
  time(time: string): string {
    const date = new Date(time);
    const hasYear = date.getUTCFullYear() !== new Date(Date.now()).getUTCFullYear();
    const format =
      this.#times.get(hasYear) ??
      new Intl.DateTimeFormat(this.locale, {
        year: hasYear ? "numeric" : undefined,
        month: "short",
        day: "numeric",
        hour: "2-digit",
        minute: "2-digit",
        second: "2-digit",
        hourCycle: "h23",
        timeZone: this.zone,
      });
    this.#times.set(hasYear, format);
    return format.format(date);
  }

  /** The start of an hour, or one of the reader's days. */
  period(start: string, interval: "hour" | "day"): string {
    const day = { month: "short", day: "numeric", timeZone: this.zone } as const;
    // A day goes by its noon, since a change of the clocks can skip its midnight.
    if (interval === "day")
      return new Date(Date.parse(start) + DAY / 2).toLocaleString(this.locale, day);
    const hour = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
    return new Date(start).toLocaleString(this.locale, { ...day, ...hour });
  }

  /** The reader's last days, today included, oldest first. */
  lastDays(count: number): { first: number; last: number }[] {
    const today = Date.parse(this.dateOf(Date.now()));
    const dates = Array.from({ length: count }, (_, index) => today - (count - 1 - index) * DAY);
    return dates.flatMap((date) => this.spanOf(iso(date).slice(0, 10)) ?? []);
  }

  /** A time with how far off it is, such as "in 5 minutes". */
  timeAndDistance(time: string): string {
    const distance = Date.parse(time) - Date.now();
    const [unit, size] = UNITS.find(([, size]) => Math.abs(distance) >= 1.5 * size) ?? UNITS[3];
    const relative = new Intl.RelativeTimeFormat(this.locale).format(
      Math.round(distance / size),
      unit,
    );
    return `${this.time(time)} (${relative})`;
  }

  /** The reader's date at that time, as a date input takes it. */
  dateOf(time: number): string {
    return this.minuteOf(time).slice(0, 10);
  }

  /** The reader's date and minute at that time, as a period's field takes them. */
  minuteOf(time: number): string {
    return iso(time + this.#offsetAt(time)).slice(0, 16);
  }

  /** The first and last instants of one of the reader's days, or of one minute in it. Null if there is no such date. */
  spanOf(date: string, time?: string): { first: number; last: number } | null {
    const wall = Date.parse(`${date}T${time ?? "00:00"}Z`);
    if (!/^[12]\d{3}-/.test(date) || Number.isNaN(wall) || iso(wall).slice(0, 10) !== date)
      return null;
    const instantOf = (at: number): number => at - this.#offsetAt(at - this.#offsetAt(at));
    return { first: instantOf(wall), last: instantOf(wall + (time ? MINUTE : DAY)) - 1 };
  }

  #offsetAt(time: number): number {
    const name = new Date(time).toLocaleString("en", {
      timeZone: this.zone,
      timeZoneName: "longOffset",
    });
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  }
}
