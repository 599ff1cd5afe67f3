import { createContext, useContext } from "hono/jsx";
import type { Environment } from "../contract/common.js";
import type { Endpoint } from "../contract/endpoints.js";
import type { Locale, ProfileName } from "../contract/tenants.js";
import type { Format } from "./format.js";
import type { Words } from "./words/en.js";

export const THEMES = ["auto", "light", "dark"] as const;

/** The tenant and environment that a page shows. */
export interface Place {
  tenantId: string;
  name: string;
  environment: Environment;
  profile: ProfileName;
  endpoints: Endpoint[];
}

/** What every component may know about the request. */
export interface Ui {
  t: Words;
  format: Format;
  locale: Locale;
  theme: (typeof THEMES)[number];
  /** The page to come back to: this one, unless it answers a form. */
  here: URL;
  role: "visitor" | "reader" | "merchant" | "operator";
  csrf: string;
  place?: Place;
  /** The form that was sent, with an error for each bad field, and `""` for the form as a whole. */
  sent?: { values: URLSearchParams; errors: Record<string, string | undefined> };
}

export const UiContext = createContext<Ui | null>(null);

export function useUi(): Ui {
  return useContext(UiContext) as Ui;
}

export const ADMIN_HOME = "/dashboard/admin";

export function homeOf({ tenantId, environment }: Pick<Place, "tenantId" | "environment">): string {
  return `/dashboard/t/${tenantId}/${environment}`;
}

/** For components of a tenant's pages. */
export function usePlace(): Ui & Place & { home: string; canWrite: boolean } {
  const ui = useUi();
  const place = ui.place as Place;
  return { ...ui, ...place, home: homeOf(place), canWrite: ui.role !== "reader" };
}

/** `url` with some query parameters set or, when undefined, removed. */
export function withQuery(url: URL, changes: Record<string, string | undefined>): string {
  const query = new URLSearchParams(url.search);
  for (const [name, value] of Object.entries({ done: undefined, ...changes })) {
    if (value === undefined) query.delete(name);
    else query.set(name, value);
  }
  return query.size > 0 ? `${url.pathname}?${query}` : url.pathname;
}
