import type { BatchItem, Published } from "../../contract/events.js";
import { newId, type TenantId } from "../../contract/ids.js";
import { fieldProblem, notFound, Problem, say } from "../../contract/problem.js";
import { OPERATOR } from "../../contract/tenants.js";
import { Fault } from "../../lib/fault.js";
import { compressBodies } from "../../platform/bodies.js";
import { isStaleTenantError } from "../../platform/d1/placement.js";
import { retryTransient } from "../../platform/d1/retry.js";
import type { Runtime } from "../../platform/runtime.js";
import {
  type Caller,
  environmentOf,
  existsIn,
  forgetTenants,
  loadTenants,
  type NamedAccount,
  reauthenticate,
  tenantIdOf,
} from "../access/access.js";
import { findDataProblems, type Rendered } from "./data-checks.js";
import { type ItemProblem, throwProblems } from "./item-problems.js";
import { type Draft, type Origin, render } from "./render.js";
import { storeEvents } from "./store-events.js";

/** An item is one event of a request. It is parsed late, so that one answer can list every bad item. */
export interface Item {
  /** This is the item's `tenant_id`, not yet validated. */
  namedTenant?: unknown;
  /** Throws a `Problem` if the item is bad. */
  read(): Draft & Pick<BatchItem, "tenant_id">;
}

interface Publication {
  named: NamedAccount;
  /** This is set if a cached name gave the tenant. A tenant that has changed since then counts as not found. */
  namedAsOf?: number;
  items: Item[];
  /** In a batch, errors name an item by its index. */
  inBatch: boolean;
}

/** Finds each item's tenant, and renders the item's body. Throws if any item is bad. */
async function renderAll(
  rt: Runtime,
  caller: Caller,
  { named, namedAsOf, inBatch }: Publication,
  items: { item: Item; origin: Origin }[],
): Promise<Rendered[]> {
  const environment = environmentOf(caller, named.environment);
  if (named.tenant) tenantIdOf(caller, named.tenant);
  const ids = items
    .map(({ item }) => item.namedTenant ?? named.tenant)
    .filter((id): id is TenantId => typeof id === "string");
  const tenants = await loadTenants(rt, caller, [...new Set(ids)], true);

  const results = await Promise.allSettled(
    items.map(async ({ item, origin }) => {
      const draft = item.read();
      const field = draft.tenant_id ? "tenant_id" : "Recado-Tenant";
      const tenantId = tenantIdOf(caller, draft.tenant_id ?? named.tenant, field);
      const tenant = tenants.get(tenantId);
      if (!tenant || !existsIn(tenant, environment))
        throw fieldProblem("not_found", field, say.createTenantFirst);
      if (tenantId === OPERATOR) {
        throw fieldProblem("forbidden", "tenant_id", say.onlyRecadoPublishes(OPERATOR));
      }
      const event = await render({ tenant, tenantId, environment }, draft, origin);
      return { event: { ...event, namedAsOf }, data: draft.data };
    }),
  );
  const problems = results.flatMap((result, index): ItemProblem[] => {
    if (result.status === "fulfilled") return [];
    if (!(result.reason instanceof Problem)) throw result.reason;
    return [[index, result.reason]];
  });
  throwProblems(problems, inBatch);
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

/** A 4xx says that nothing was stored, which is untrue once one shard of several has committed. */
function partlyStored(error: unknown, stored: Map<number, string>): unknown {
  if (!(error instanceof Problem) || error.status >= 500) return error;
  if (error.status !== 409) return new Fault("storage", error);
  const items = [...stored].map(([index, id]) => ({ index, id })).sort((a, b) => a.index - b.index);
  return new Problem(error.code, say.partlyStored(error.detail), error.errors, items);
}

/** Returns once every event is durable, with a delivery for each endpoint that matches. */
export async function publish(
  rt: Runtime,
  caller: Caller,
  publication: Publication,
): Promise<Published[]> {
  // The ids are made once, so that a second try finds what the first one stored.
  const items = publication.items.map((item) => ({
    item,
    origin: { requestId: rt.requestId, generatedId: newId("evt") },
  }));
  const stored = new Map<number, string>();
  const publishAs = async (who: Caller): Promise<Published[]> => {
    const rendered = await renderAll(rt, who, publication, items);
    const events = rendered.map(({ event }) => event);
    const dataProblems = await findDataProblems(rt, rendered);
    await compressBodies(rt.env, events);
    try {
      return await storeEvents(rt, events, {
        inBatch: publication.inBatch,
        dataProblems,
        onStored: (index, { id }) => stored.set(index, id),
      });
    } catch (error) {
      // A cached tenant may have changed, or moved out of the shard that failed the write.
      if (!(error instanceof Problem) || error.status >= 500) {
        forgetTenants(new Set(events.map(({ tenantId }) => tenantId)));
      }
      throw error;
    }
  };
  return retryTransient(() =>
    publishAs(caller).catch(async (error) => {
      if (!isStaleTenantError(error)) throw error;
      if (publication.namedAsOf !== undefined) throw notFound("tenant");
      return publishAs(await reauthenticate(rt, caller));
    }),
  ).catch((error) => {
    throw stored.size > 0 ? partlyStored(error, stored) : error;
  });
}
