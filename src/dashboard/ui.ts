import { createContext, useContext } from "hono/jsx";
import type { Environment } from "../contract/common.js";
import type { Locale, ProfileName } from "../contract/tenants.js";
import type { EndpointDetails } from "../features/history/situations.js";
import type { Brand } from "../platform/brand.js";
import type { Format } from "./format.js";
import type { Words } from "./words/index.js";

export const THEMES = ["auto", "light", "dark"] as const;

/** The tenant and environment that a page shows. */
interface Place {
  tenantId: string;
  name: string;
  environment: Environment;
  profile: ProfileName;
  /** See `TENANT_STAMP`. */
  stamp: string;
  /** Whether it lacks the other environment. */
  isConfined: boolean;
  /** Whether the operator has paused its environment. */
  isPaused: boolean;
  endpoints: EndpointDetails[];
}

/** What every component may know about the request. */
export interface Ui {
  t: Words;
  format: Format;
  locale: Locale;
  theme: (typeof THEMES)[number];
  /** This page's URL. A form posts to the URL of the page that shows it. */
  here: URL;
  role: "visitor" | "reader" | "merchant" | "operator";
  brand: Brand;
  /** The way back to the platform's panel. */
  returnUrl?: string | null;
  /** The name that was last given on signing in with a key. */
  readerName?: string;
  /** The zone that the browser last reported, which `format` may not know. */
  reportedZone: string;
  csrf: string;
  /** Names this showing of the page, so that its forms act once however often they are sent. */
  pageKey: string;
  place?: Place;
  /** What the action that led here did. */
  report?: Report;
  /** The form that this page answers. */
  sent?: Sent;
}

export interface Report {
  text: string;
  tone: "good" | "warn" | "bad";
}

export interface Sent {
  method: string;
  values: URLSearchParams;
  /** By field, with `""` for the form as a whole. */
  errors: Record<string, string | undefined>;
  /** What the reader must agree to before the form acts. */
  warning?: { text: string; token: string };
}

export const UiContext = createContext<Ui | null>(null);

export function useUi(): Ui {
  return useContext(UiContext) as Ui;
}

export const SIGN_IN = "/dashboard/sign-in";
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
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) query.delete(name);
    else query.set(name, value);
  }
  return query.size > 0 ? `${url.pathname}?${query}` : url.pathname;
}

/** The page of a list that starts after the last of `cursors`. The others are the way back. */
export function withCursors(url: URL, cursors: (string | undefined)[]): string {
  return withQuery(url, {
    starting_after: cursors.at(-1),
    trail: cursors.slice(0, -1).join() || undefined,
  });
}
