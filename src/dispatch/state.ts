import type { AttemptError } from "../contract/deliveries.js";
import type { EndpointFault, LastAttempt } from "../contract/endpoints.js";
import type { DeliveryId, EndpointId } from "../contract/ids.js";
import type { Placement } from "../contract/shards.js";
import { withoutQuotes } from "../features/withdrawal/erasing.sql.js";
import { causeOf, log } from "../lib/log.js";
import type { ReceiverPause } from "../platform/objects.js";
import type { AttemptOutcome } from "./decide.js";
import type { ScriptRest } from "./script-pace.js";
import { fromDisk, toDisk } from "./stored-names.js";

/** These are the ways in which Recado itself can fail to send. None costs the receiver an attempt. */
export type DispatchFault = EndpointFault | "storage" | "moving";

/** Returns whether the fault keeps outcomes from reaching D1. They are then kept on disk. */
export function blocksRecording(fault: DispatchFault | null): boolean {
  return fault === "storage" || fault === "moving";
}

/** This is all that a dispatcher keeps on disk. It holds no payload, and D1 has the rest. */
export interface DispatcherState {
  endpointId: EndpointId | null;
  /** The tenant was last known to be here. Format 1 stored no placement, which means `DB`. */
  placement: Placement | null;
  throttleClearAt: number;
  /** Holds the last pause that the receiver asked for. */
  receiverPause: ReceiverPause | null;
  scriptRest: ScriptRest | null;
  lastSuccessAt: number | null;
  lastError: AttemptError | null;
  lastAttempt: LastAttempt | null;
  /** Says whether a due retry goes ahead of the next first attempt. */
  retriesLead: boolean;
  /** Holds Recado's own fault, how many invocations in a row it has ended, and when it last ended one. */
  previousFault: { kind: DispatchFault; count: number; at: number } | null;
  /** Recado's faults have lasted this long during the streak, whose deadlines are that much later. */
  outageMs: number;
  /** Recado last held the endpoint up for long at this time. See lateness.ts. */
  stalledAt: number;
  /** D1 doesn't have these outcomes yet. The oldest is first. They go to disk at once if D1 refuses them. */
  unrecorded: AttemptOutcome[];
  /** While this is set, a courier may hold a request that has yet to start. See handover.ts. */
  usesCouriers: boolean;
  /** Holds the endpoint's OAuth token, so that it outlasts this instance. See auth/tokens.ts. */
  token: { sealed: string; renewAt: number; refusedAt?: number } | null;
  /** A receiver refused the token that these deliveries went with, and their attempts have one try left. */
  secondTries: DeliveryId[];
}

export function blankState(): DispatcherState {
  return {
    endpointId: null,
    placement: null,
    throttleClearAt: 0,
    receiverPause: null,
    scriptRest: null,
    lastSuccessAt: null,
    lastError: null,
    lastAttempt: null,
    retriesLead: true,
    previousFault: null,
    outageMs: 0,
    stalledAt: 0,
    unrecorded: [],
    usesCouriers: false,
    token: null,
    secondTries: [],
  };
}

/** An attempt may quote its event, and a withdrawal can't reach the disk. A restart so loses that text. */
function forDisk(outcome: AttemptOutcome): AttemptOutcome {
  return { ...outcome, attempt: outcome.attempt && withoutQuotes(outcome.attempt) };
}

/** Keeps the state as one row of a table, which Cloudflare's Data Studio can show. */
export class StateStore {
  #state: DispatcherState | undefined;
  #onDisk: string | undefined;
  #hasOutcomesOnDisk = false;

  constructor(private readonly storage: DurableObjectStorage) {}

  /** Reading creates nothing, so an object that was erased stays empty. */
  get current(): DispatcherState {
    if (!this.#state) {
      const { sql } = this.storage;
      const rows = this.#hasTable() ? sql.exec<{ json: string }>("SELECT json FROM memory") : [];
      this.#onDisk = [...rows][0]?.json;
      this.#state = { ...blankState(), ...fromDisk(this.#onDisk ?? "{}") };
      this.#hasOutcomesOnDisk = this.#state.unrecorded.length > 0;
    }
    return this.#state;
  }

  /** Does nothing once the object is erased, though a request that was open may yet end. */
  save(): void {
    if (!this.current.endpointId) return;
    const json = toDisk({
      ...this.current,
      unrecorded: this.current.unrecorded.map(forDisk),
    });
    if (json === this.#onDisk) return;
    const { sql } = this.storage;
    if (!this.#onDisk) {
      sql.exec("CREATE TABLE IF NOT EXISTS memory (id INTEGER PRIMARY KEY, json TEXT)");
    }
    sql.exec("INSERT OR REPLACE INTO memory VALUES (1, ?)", json);
    this.#onDisk = json;
    this.#hasOutcomesOnDisk = this.current.unrecorded.length > 0;
  }

  /** Drops the oldest outcomes. If they stayed on disk, a crash would record their streak over a newer one. */
  forgetRecorded(count: number): void {
    this.current.unrecorded.splice(0, count);
    if (this.#hasOutcomesOnDisk) this.save();
  }

  /** Throws if another instance has taken over, which Cloudflare checks only on a use of storage. */
  assertOnlyInstance(): void {
    this.#hasTable();
  }

  /** Deletes the state, and the alarm with it. */
  async erase(): Promise<void> {
    Object.assign(this.current, blankState());
    this.#onDisk = undefined;
    await this.storage.deleteAll();
  }

  #hasTable(): boolean {
    const found = this.storage.sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'memory'");
    return found.toArray().length > 0;
  }
}

/** An object's own storage fails only once it has been reset. A new instance takes over from there. */
export function logReset(error: unknown): void {
  log("warn", "dispatcher.reset", { cause: causeOf(error) });
}
