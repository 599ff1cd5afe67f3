import { integer, text } from "drizzle-orm/sqlite-core";
import type { Environment } from "../../contract/common.js";
import type { TenantId } from "../../contract/ids.js";

export const seq = () => integer().primaryKey({ autoIncrement: true });
export const json = <Value>() => text({ mode: "json" }).$type<Value>().notNull();
/** Without a name, the column is named after its key. */
export const flag = (name = "") => integer(name, { mode: "boolean" }).notNull().default(false);
export const accountColumns = () => ({
  tenantId: text().$type<TenantId>().notNull(),
  environment: text().$type<Environment>().notNull(),
});
