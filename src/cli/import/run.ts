import type { Recado } from "../../client/index.js";
import type { Server } from "./server.js";

export interface Run {
  source: Server;
  target: Server;
  /** The target again, for what only Recado's own API does. */
  client: Recado;
  dryRun: boolean;
  /** Whether the target is on this machine, where it may send to loopback addresses. */
  isLocal: boolean;
  /** Does `work`, then counts and lists what came of it. It is false if the thing was not imported. */
  track(subject: Subject, work: (losses: Loss[]) => Promise<ImportResult>): Promise<boolean>;
}

export interface Subject {
  kind: "event_type" | "application" | "endpoint";
  id: string;
  application?: string;
}

export type ImportResult = "created" | "existing";

/** Something that Recado doesn't have as Svix has it. */
export interface Loss {
  effect: "changed" | "disabled" | "differs" | "not_imported";
  detail: string;
}

export const changed = (detail: string): Loss => ({ effect: "changed", detail });

/** For a loss with which the receiver would get other requests than it got from Svix. */
export const disabling = (detail: string): Loss => ({ effect: "disabled", detail });

/** Thrown for a thing that Recado has no way to hold. */
export class Unfit extends Error {}
