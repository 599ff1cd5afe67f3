import { z } from "zod";
import { Environment } from "../../contract/common.js";
import { TenantId } from "../../contract/ids.js";
import { HISTORY_NAMES } from "../sharding/copying/tables.js";
import { DIRECTORY_TABLES } from "./directory.sql.js";

/*
 * A backup holds, for each tenant, a `tenant` part and then `page` parts, the last of which has the tenant's
 * settings. The `directory` parts follow. Keys come last, so that nothing can be published to a deployment
 * until it is wholly restored.
 */

const Row = z.record(z.string(), z.union([z.string(), z.number(), z.null()]));

const Rows = z.partialRecord(z.enum([...HISTORY_NAMES, "retention"]), z.array(Row));

const SingleEnvironment = z.object({
  environment: Environment,
  uid: z.string().nullable(),
  metadata: z.record(z.string(), z.string()).nullable(),
  updatedAt: z.number().nullable(),
});

export const Part = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("tenant"),
    id: TenantId,
    created_at: z.number(),
    confinement: SingleEnvironment.optional(),
  }),
  z.object({
    kind: z.literal("page"),
    id: TenantId,
    rows: Rows,
    deleted: Rows.optional(),
    tenant: Row.optional(),
  }),
  z.object({ kind: z.literal("directory"), table: z.enum(DIRECTORY_TABLES), rows: z.array(Row) }),
]);
export type Part = z.infer<typeof Part>;
