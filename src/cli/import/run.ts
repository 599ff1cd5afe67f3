import type { Recado } from "../../client/index.js";
import type { Server } from "./server.js";

export interface Run {
  source: Server;
  target: Server;
  /** This client calls the target too, for what only Recado's own API does. */
  client: Recado;
  dryRun: boolean;
  /** Says whether the target is on this machine, where it may send to loopback addresses. */
  isLocal: boolean;
  /** Does `work`, then counts and lists its outcome. Returns false if the subject was not imported. */
  track(subject: Subject, work: (losses: Loss[]) => Promise<ImportResult>): Promise<boolean>;
}

export interface Subject {
  kind: "event_type" | "application" | "endpoint";
  id: string;
  application?: string;
}

export type ImportResult = "created" | "existing";

/** Describes something that will not be in Recado as it is in Svix. */
export interface Loss {
  effect: "changed" | "disabled" | "differs" | "not_imported";
  detail: string;
}

export const changed = (detail: string): Loss => ({ effect: "changed", detail });

/** Makes a loss that disables the endpoint, whose receiver would get different requests than from Svix. */
export const disabling = (detail: string): Loss => ({ effect: "disabled", detail });

export const isDisabling = ({ effect }: Loss): boolean => effect === "disabled";

export const differs = (detail: string): Loss => ({ effect: "differs", detail });

/** This is thrown for something that Recado has no way to hold. */
export class Unfit extends Error {}
