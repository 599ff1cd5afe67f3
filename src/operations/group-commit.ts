import { MAX_BATCH_EVENTS, MAX_REQUEST_BYTES } from "../contract/limits.js";
import { wakeDispatchers } from "../dispatch/stubs.js";
import { log } from "../lib/log.js";
import { openShard } from "../store/databases.js";
import { isConstraintError } from "../store/db.js";
import { insertEvents, type NewDelivery, type NewEvent } from "../store/shard/publishing.js";
import type { Runtime } from "./context.js";

/*
 * D1 is one thread, and a round trip costs far more than an event does. So publishes that reach an
 * isolate while it is writing share the next write, with its wakes and log line. A lone publish never waits.
 * Each is answered only once the shared write has committed.
 */

/** How long a group waits for the write ahead of it. */
const GATHER_MS = 20;
/** How long a publish waits for a write that another request makes, in case that one is ended. */
const FOLLOW_MS = 5000;

interface Group {
  events: NewEvent[];
  requestIds: string[];
  stored: Promise<NewDelivery[][]>;
  isOpen: boolean;
}

let lastWrite: Promise<unknown> | undefined;
let newest: Group | undefined;

/** Undefined if `work` takes longer than `ms`. */
async function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  const { promise: late, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(resolve, ms);
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

function write(
  rt: Runtime,
  events: NewEvent[],
  requestIds = [rt.requestId],
): Promise<NewDelivery[][]> {
  const stored = openShard(rt.env).then((shard) => insertEvents(shard, events));
  const ended = stored
    .catch(() => {})
    .finally(() => {
      if (lastWrite === ended) lastWrite = undefined;
    });
  lastWrite = ended;
  const announce = (created: NewDelivery[][]): Promise<void> => {
    log("info", "events.stored", {
      request_ids: requestIds,
      event_ids: events.map(({ id }) => id),
    });
    const enabled = created.flat().filter((delivery) => delivery.enabled);
    return wakeDispatchers(
      rt.env,
      enabled.map((delivery) => delivery.endpointId),
    );
  };
  rt.defer(stored.then(announce, () => {}));
  return stored;
}

function startGroup(rt: Runtime, ahead: Promise<unknown>): Group {
  const stored = within(GATHER_MS, ahead).then(() => {
    group.isOpen = false;
    return write(rt, group.events.splice(0), group.requestIds);
  });
  const group: Group = { events: [], requestIds: [], stored, isOpen: true };
  // The others depend on it, even if this request's caller hangs up.
  rt.defer(stored.catch(() => {}));
  return group;
}

function fits(events: NewEvent[]): boolean {
  const bytes = events.reduce((sum, event) => sum + event.size, 0);
  return events.length <= MAX_BATCH_EVENTS && bytes <= MAX_REQUEST_BYTES;
}

/** Stores events, all or none, and wakes their endpoints. Returns each event's deliveries. */
export async function commitEvents(rt: Runtime, events: NewEvent[]): Promise<NewDelivery[][]> {
  if (events.length === 0) return [];
  if (!newest?.isOpen || !fits([...newest.events, ...events])) {
    if (!lastWrite) return write(rt, events);
    newest = startGroup(rt, lastWrite);
  }
  const group = newest;
  group.requestIds.push(rt.requestId);
  const end = group.events.push(...events);
  const created = await within(FOLLOW_MS, group.stored).catch((error) => {
    // It may be another publish's replay that broke the constraint.
    if (!isConstraintError(error)) throw error;
  });
  if (created) return created.slice(end - events.length, end);
  group.isOpen = false;
  return write(rt, events);
}
