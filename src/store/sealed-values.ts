import { and, count, eq, type SQL, sql } from "drizzle-orm";
import type { Db } from "./db.js";
import { type EndpointRow, endpoints } from "./schema.js";

export type SealedValues = Pick<EndpointRow, "id" | "version" | "secrets" | "headers">;

function anyValue(test: (sealed: SQL) => SQL): SQL {
  return sql`(EXISTS (SELECT 1 FROM json_each(secrets) WHERE ${test(sql`value ->> 'sealed'`)})
    OR EXISTS (SELECT 1 FROM json_each(headers) WHERE ${test(sql`value`)}))`;
}

export function findSealedWith(db: Db, tag: string, limit: number): Promise<SealedValues[]> {
  const { id, version, secrets, headers } = endpoints;
  return db.orm
    .select({ id, version, secrets, headers })
    .from(endpoints)
    .where(anyValue((sealed) => sql`instr(${sealed}, ${tag}) = 1`))
    .limit(limit);
}

export async function countNotSealedWith(db: Db, tag: string): Promise<number> {
  const [row] = await db.orm
    .select({ remaining: count() })
    .from(endpoints)
    .where(anyValue((sealed) => sql`instr(${sealed}, ${tag}) != 1`));
  return row?.remaining ?? 0;
}

/** Leaves alone an endpoint that was edited or deleted since it was read. */
export async function replaceSealedValues(db: Db, rows: SealedValues[]): Promise<void> {
  await db.batch(
    rows.map(({ id, version, secrets, headers }) =>
      db.orm
        .update(endpoints)
        .set({ secrets, headers, version: version + 1 })
        .where(and(eq(endpoints.id, id), eq(endpoints.version, version), sql`secrets != '[]'`)),
    ),
  );
}
