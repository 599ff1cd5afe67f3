import type { Endpoint } from "../../contract/endpoints.js";
import {
  MAX_BATCH_BYTES,
  MAX_BYTES_IN_FLIGHT,
  MAX_CONNECTIONS,
  MAX_UNRECORDED_IN_BATCHES,
} from "../../contract/limits.js";
import { batchesFor, DESTINATIONS } from "../../destinations/index.js";
import { SECOND } from "../../lib/time.js";

/* These pure functions estimate how fast a backlog would leave, under an endpoint's settings or others. */

/** Past about this rate the database sets the pace and the receiver doesn't, so no more is promised. */
export const MOST_EVENTS_PER_SECOND = 500;
/** A change is suggested only if it multiplies the rate by this, since a smaller gain is within the error. */
const LEAST_GAIN = 1.2;
/** This step lies between what needs no couriers and the most that a deployment allows. */
const MIDDLE_IN_FLIGHT = 16;

/** Under strict order each request also waits for one round trip to D1. This is an estimate of it. */
const D1_ROUND_TRIP_MS = 20;

export interface Load {
  waiting: number;
  arrivalsPerSecond: number;
  responseMs: number;
  eventBytes: number;
}

export interface Setup {
  inFlight: number;
  /** This is null without batches. */
  batchSize: number | null;
  rateLimit: number | null;
}

export interface Outlook extends Setup {
  eventsPerSecond: number;
  /** This is null if events come at least as fast as they leave. */
  catchUpMs: number | null;
  isRateLimited: boolean;
  /** The settings allow more than `MOST_EVENTS_PER_SECOND`, so the true rate may be higher. */
  isCapped: boolean;
}

export interface Forecast {
  present: Outlook;
  /** These are clearly faster than the present settings. */
  options: Outlook[];
}

/** One always fits, however large it is. */
const howManyFit = (room: number, size: number): number => Math.max(1, Math.floor(room / size));

export function outlookOf(load: Load, setup: Setup): Outlook {
  const { waiting, arrivalsPerSecond, responseMs, eventBytes } = load;
  const perRequest = Math.min(setup.batchSize ?? 1, howManyFit(MAX_BATCH_BYTES, eventBytes));
  const open = Math.min(
    setup.inFlight,
    howManyFit(MAX_BYTES_IN_FLIGHT, perRequest * eventBytes),
    howManyFit(MAX_UNRECORDED_IN_BATCHES, perRequest),
  );
  const byRoundTrip = (perRequest * open * SECOND) / responseMs;
  const unlimited = Math.min(MOST_EVENTS_PER_SECOND, byRoundTrip);
  const eventsPerSecond = Math.min(unlimited, perRequest * (setup.rateLimit ?? Infinity));
  const surplus = eventsPerSecond - arrivalsPerSecond;
  return {
    ...setup,
    eventsPerSecond,
    catchUpMs: surplus > 0 ? (waiting * SECOND) / surplus : null,
    isRateLimited: eventsPerSecond < unlimited,
    isCapped: eventsPerSecond === unlimited && unlimited < byRoundTrip,
  };
}

function beats(option: Outlook, others: Outlook[]): boolean {
  return others.every((other) => option.eventsPerSecond >= LEAST_GAIN * other.eventsPerSecond);
}

export function forecastOf(
  measured: Load,
  endpoint: Pick<Endpoint, "kind" | "max_in_flight" | "batch" | "rate_limit" | "ordering">,
  mostInFlight: number,
): Forecast {
  const isStrict = endpoint.ordering === "strict";
  const most = isStrict ? 1 : mostInFlight;
  const load = { ...measured, responseMs: measured.responseMs + (isStrict ? D1_ROUND_TRIP_MS : 0) };
  const present = outlookOf(load, {
    inFlight: Math.min(endpoint.max_in_flight, most),
    batchSize: endpoint.batch?.max_events ?? null,
    rateLimit: endpoint.rate_limit,
  });
  const changed = (change: Partial<Setup>): Outlook => outlookOf(load, { ...present, ...change });
  const steps = [present.inFlight, MAX_CONNECTIONS, MIDDLE_IN_FLIGHT, most].filter(
    (step) => step >= present.inFlight && step <= most,
  );

  const options: Outlook[] = [];
  /** Keeps each change that beats the present settings, its rivals, and the milder changes before it. */
  const suggest = (changes: Partial<Setup>[], rivals: Outlook[] = []): void => {
    const toBeat = [present, ...rivals];
    for (const option of changes.map(changed)) {
      if (!beats(option, toBeat)) continue;
      toBeat.push(option);
      options.push(option);
    }
  };
  suggest(steps.map((inFlight) => ({ inFlight })));
  // A service's own rate is as high as a limit can usefully go.
  const { rateLimit } = DESTINATIONS[endpoint.kind];
  suggest(
    steps.map((inFlight) => ({ inFlight, rateLimit })),
    options,
  );
  const batches = batchesFor(endpoint);
  if (!batches) return { present, options };
  const inBatches = { batchSize: batches.maxEvents };
  suggest([inBatches]);
  suggest(
    steps.map((inFlight) => ({ ...inBatches, inFlight })),
    options,
  );
  return { present, options };
}
