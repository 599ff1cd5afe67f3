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
  #times: Intl.DateTimeFormat | undefined;

  constructor(
    private readonly locale: Locale,
    readonly zone: string,
  ) {}

  number(value: number): string {
    return value.toLocaleString(this.locale);
  }

  time(time: string): string {
    const options = {
      month: "short",
      day: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
    } as const;
    this.#times ??= new Intl.DateTimeFormat(this.locale, {
      ...options,
      hourCycle: "h23",
      timeZone: this.zone,
    });
    return this.#times.format(new Date(time));
  }

  /** The start of a period of the stats, whose days are UTC's. */
  period(time: string, interval: "hour" | "day"): string {
    const hour = {
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
      timeZone: this.zone,
    } as const;
    const day = { month: "short", day: "numeric", timeZone: "UTC" } as const;
    return new Date(time).toLocaleString(this.locale, { ...day, ...(interval === "hour" && hour) });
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

  /** The value of a `datetime-local` input. */
  toInput(time: number): string {
    return iso(time + this.#offsetAt(time)).slice(0, 16);
  }

  /** The ISO time for a `datetime-local` value. Other text is left for the schema to judge. */
  fromInput(value: string | undefined, extra = 0): string | undefined {
    const wall = /^\d{4}-\d\d-\d\dT\d\d:\d\d$/.test(value ?? "")
      ? Date.parse(`${value}Z`)
      : Number.NaN;
    if (Number.isNaN(wall)) return value || undefined;
    return iso(wall - this.#offsetAt(wall - this.#offsetAt(wall)) + extra);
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
