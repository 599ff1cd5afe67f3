import type { AttemptError } from "../contract/deliveries.js";
import type { EndpointId } from "../contract/ids.js";
import type { Outcome } from "./decide.js";

/** All that a dispatcher stores. It holds no payload; D1 has the rest. */
export interface DispatcherState {
  endpointId: EndpointId | null;
  throttleClearAt: number;
  lastSuccessAt: number | null;
  lastError: AttemptError | null;
  /** Whether a due retry goes ahead of the next first attempt. */
  retriesLead: boolean;
  /** Recado's own failure, how many turns in a row it has ended, and when it last did. */
  fault: { kind: "storage" | "resolver" | "secret"; count: number; at: number } | null;
  /** How long faults have lasted during this streak. Its deadlines are later by as much. */
  outageMs: number;
  /** Oldest first. They reach the disk only when D1 refuses them. */
  unrecorded: Outcome[];
}

function blank(): DispatcherState {
  return {
    endpointId: null,
    throttleClearAt: 0,
    lastSuccessAt: null,
    lastError: null,
    retriesLead: true,
    fault: null,
    outageMs: 0,
    unrecorded: [],
  };
}

/** Keeps `DispatcherState` as one row of a table, which Cloudflare's Data Studio can show. */
export class StateStore {
  #memory: DispatcherState | undefined;
  #saved: string | undefined;

  constructor(private readonly storage: DurableObjectStorage) {}

  /** Reading creates nothing, so an object that was erased stays empty. */
  get current(): DispatcherState {
    if (!this.#memory) {
      const { sql } = this.storage;
      const tables = sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'memory'").toArray();
      const rows = tables.length > 0 ? sql.exec<{ json: string }>("SELECT json FROM memory") : [];
      this.#saved = [...rows][0]?.json;
      // Format 1 stored `outageMs` as `excusedMs`.
      const { excusedMs: outageMs = 0, ...stored } = JSON.parse(this.#saved ?? "{}");
      this.#memory = { ...blank(), outageMs, ...stored } as DispatcherState;
    }
    return this.#memory;
  }

  save(): void {
    const json = JSON.stringify(this.current);
    if (json === this.#saved) return;
    const { sql } = this.storage;
    if (!this.#saved)
      sql.exec("CREATE TABLE IF NOT EXISTS memory (id INTEGER PRIMARY KEY, json TEXT)");
    sql.exec("INSERT OR REPLACE INTO memory VALUES (1, ?)", json);
    this.#saved = json;
  }

  async erase(): Promise<void> {
    this.#memory = blank();
    this.#saved = undefined;
    await this.storage.deleteAll();
  }
}
