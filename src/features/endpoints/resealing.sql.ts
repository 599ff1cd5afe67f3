import { and, count, eq, type SQL, sql } from "drizzle-orm";
import type { Shard } from "../../platform/d1/databases.js";
import { isListedIn, isWritableIn } from "../../platform/d1/placement.js";
import { type EndpointRow, endpoints } from "../../platform/tables/index.js";

export type SealedValues = Pick<EndpointRow, "id" | "version" | "secrets" | "headers">;

const OWNER = sql`endpoints.tenant_id`;

function anyValue(test: (sealed: SQL) => SQL): SQL {
  return sql`(EXISTS (SELECT 1 FROM json_each(secrets) WHERE ${test(sql`value ->> 'sealed'`)})
    OR EXISTS (SELECT 1 FROM json_each(headers) WHERE ${test(sql`value`)}))`;
}

export function findSealedWith(shard: Shard, tag: string, limit: number): Promise<SealedValues[]> {
  const { id, version, secrets, headers } = endpoints;
  return shard.orm
    .select({ id, version, secrets, headers })
    .from(endpoints)
    .where(
      and(
        anyValue((sealed) => sql`instr(${sealed}, ${tag}) = 1`),
        isWritableIn(shard, OWNER),
      ),
    )
    .limit(limit);
}

export async function countNotSealedWith(shard: Shard, tag: string): Promise<number> {
  const [row] = await shard.orm
    .select({ remaining: count() })
    .from(endpoints)
    .where(
      and(
        anyValue((sealed) => sql`instr(${sealed}, ${tag}) != 1`),
        isListedIn(shard, OWNER),
      ),
    );
  return row?.remaining ?? 0;
}

/** Leaves alone an endpoint that was edited or deleted since it was read. */
export async function replaceSealedValues(shard: Shard, rows: SealedValues[]): Promise<void> {
  await shard.batch(
    rows.map(({ id, version, secrets, headers }) =>
      shard.orm
        .update(endpoints)
        .set({ secrets, headers, version: version + 1 })
        .where(
          and(
            eq(endpoints.id, id),
            eq(endpoints.version, version),
            sql`secrets != '[]'`,
            isWritableIn(shard, OWNER),
          ),
        ),
    ),
  );
}
