import { type CatalogEntry, catalogOf, isBuiltIn } from "../features/catalog/event-types.js";
import type { Visit } from "./visit.js";

/** Lists the tenant's event types, with the built-in ones described in the reader's language. */
export async function visitedCatalog(c: Visit): Promise<CatalogEntry[]> {
  const { account, ui } = c.var;
  return (await catalogOf(account, account.tenant)).map((type) => ({
    ...type,
    description: (isBuiltIn(type) && ui.t.builtInTypes[type.name]) || type.description,
  }));
}
