import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/* features/audit/audit.sql.ts says why there are two audit tables. */

const auditTable = (name: string) =>
  sqliteTable(
    name,
    {
      /** The id starts with the time. */
      id: text().primaryKey(),
      createdAt: integer().notNull(),
      action: text().notNull(),
      targetId: text().notNull(),
      tenantId: text(),
      environment: text(),
      /** `actor` and `changes` are JSON. */
      actor: text().notNull(),
      changes: text().notNull(),
      requestId: text(),
    },
    (t) => [
      index(`${name}_by_tenant`).on(t.tenantId, t.id),
      index(`${name}_by_target`).on(t.targetId, t.id),
      index(`${name}_by_action`).on(t.action, t.id),
    ],
  );

export const audit = auditTable("audit");
export const directoryAudit = auditTable("directory_audit");
