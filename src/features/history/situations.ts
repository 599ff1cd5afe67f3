import type { Endpoint, EndpointFault } from "../../contract/endpoints.js";
import type { DeliveryId, EndpointId } from "../../contract/ids.js";
import { sha256Hex } from "../../lib/bytes.js";
import { causeOf, log } from "../../lib/log.js";
import { within } from "../../lib/within.js";
import type { Shard } from "../../platform/d1/databases.js";
import type { AccountRef } from "../../platform/d1/db.js";
import { callDispatcher, pausedUntil } from "../../platform/dispatchers.js";
import type { Env } from "../../platform/env.js";
import type { DispatcherActivity } from "../../platform/objects.js";
import type { TenantContext } from "../../platform/runtime.js";
import { knownTags } from "../../platform/security/vault.js";
import { ANSWER_WITHIN } from "../../platform/shards.js";
import { isDeleted } from "../../platform/tables/row-states.js";
import { toEndpoint } from "../endpoints/editing.js";
import { listEndpoints } from "../endpoints/endpoints.sql.js";
import { findSituations, type SituationRow } from "./situations.sql.js";

/** A situation is the part of an endpoint's current state that decides whether its deliveries can leave. */
export interface Situation {
  id: EndpointId;
  status: "enabled" | "disabled" | "deleted" | "tenant_deleting";
  fault: EndpointFault | null;
  isPausedByOperator: boolean;
  /** This is null unless a pause that the receiver asked for is still in force. */
  receiverPauseEndsAt: number | null;
  inFlight: DeliveryId[];
}

/** Checks the secret here, since a dispatcher finds that it can't be decrypted only when it has to sign. */
async function faultOf(
  env: Env,
  recorded: EndpointFault | null,
  sealedSecret: string | null | undefined,
): Promise<EndpointFault | null> {
  const tags = await knownTags(env);
  return sealedSecret && !tags.some((tag) => sealedSecret.startsWith(tag)) ? "secret" : recorded;
}

export interface EndpointDetails extends Endpoint {
  fault: EndpointFault | null;
  /** This hash changes with any header's value, which the masked headers don't show. */
  headersVersion: string;
  /** This one changes with any part of `auth`, its secret included. */
  authVersion: string;
}

async function versionOf(sealed: unknown): Promise<string> {
  return (await sha256Hex(JSON.stringify(sealed))).slice(0, 16);
}

/** Lists all of an account's endpoints. No policy allows more than 100. */
export async function listEndpointDetails(ctx: TenantContext): Promise<EndpointDetails[]> {
  const { data } = await listEndpoints(ctx, { limit: 100 });
  return Promise.all(
    data.map(async (row) => ({
      ...toEndpoint(row),
      fault: await faultOf(ctx.env, row.fault, row.secrets[0]?.sealed),
      headersVersion: await versionOf(row.headers),
      authVersion: await versionOf(row.auth),
    })),
  );
}

/** A dispatcher that can't be reached must not keep the log from being read. */
function askDispatcher(env: Env, id: EndpointId): Promise<DispatcherActivity | undefined> {
  const asking = callDispatcher(env, id, async (stub) => stub.activity());
  return within(ANSWER_WITHIN, asking).catch((error) => {
    log("warn", "dispatcher.unreachable", { endpoint_id: id, cause: causeOf(error) });
    return undefined;
  });
}

async function toSituation(env: Env, row: SituationRow, mayBeBusy: boolean): Promise<Situation> {
  const activity = mayBeBusy ? await askDispatcher(env, row.id) : undefined;
  const pauseEndsAt = pausedUntil(activity?.pause ?? null, row);
  const ownStatus = isDeleted(row) ? "deleted" : row.status === "enabled" ? "enabled" : "disabled";
  return {
    id: row.id,
    status: row.isTenantDeleting ? "tenant_deleting" : ownStatus,
    fault: await faultOf(env, row.fault, row.sealedSecret),
    isPausedByOperator: Boolean(row.isPausedByOperator),
    receiverPauseEndsAt: pauseEndsAt > Date.now() ? pauseEndsAt : null,
    inFlight: activity?.inFlight ?? [],
  };
}

/** Reads the given endpoints, or all of an account's. For an account, it skips dispatchers with no backlog. */
export async function readSituations(
  { env, shard }: { env: Env; shard: Shard },
  endpoints: EndpointId[] | AccountRef,
): Promise<Situation[]> {
  const areNamed = Array.isArray(endpoints);
  if (areNamed && endpoints.length === 0) return [];
  const rows = await findSituations(shard, endpoints);
  return Promise.all(rows.map((row) => toSituation(env, row, areNamed || row.hasPending > 0)));
}
