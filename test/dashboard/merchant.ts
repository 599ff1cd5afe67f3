import { tenant } from "../support/api.js";
import { openForm, reading } from "../support/visitor.js";

export const PORTUGUESE = { "accept-language": "pt-BR" };

/** A new tenant, signed in. `form` opens one of its forms. */
export async function merchant(headers) {
  const shop = await tenant();
  const pages = await reading(shop.key, undefined, headers);
  return { shop, ...pages, form: (path) => openForm(pages.browser, pages.home + path) };
}
