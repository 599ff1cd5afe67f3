import { z } from "zod";
import { line } from "../contract/common.js";
import { say } from "../contract/messages/index.js";
import type { ErrorMessage } from "../contract/messages/message.js";
import type { Env } from "./env.js";

/** Matches an origin that is safe in a Content-Security-Policy, where `;`, `,` or `*` would mean more. */
const ORIGIN = /^(https:\/\/[a-z0-9.-]+|http:\/\/(localhost|127\.0\.0\.1))(:\d+)?$/;

function hasPlainOrigin(url: string): boolean {
  return URL.canParse(url) && ORIGIN.test(new URL(url).origin);
}

const isOrigin = (text: string): boolean =>
  hasPlainOrigin(text) && new URL(text).href === `${new URL(text).origin}/`;

const SETTINGS = {
  BRAND_NAME: { schema: line(60), error: say.badBrandName },
  BRAND_COLOR: {
    schema: z
      .string()
      .regex(/^#([0-9a-f]{3}){1,2}$/i)
      .transform((color) => (color.length === 4 ? color.replace(/\w/g, "$&$&") : color)),
    error: say.badBrandColor,
  },
  BRAND_LOGO_URL: {
    schema: z
      .string()
      .refine((url) => hasPlainOrigin(url) && !new URL(url).username)
      .transform((url) => new URL(url).href),
    error: say.badBrandLogo,
  },
  FRAME_ANCESTORS: {
    schema: z
      .string()
      .transform((list) => list.match(/[^\s,]+/g) ?? [])
      .refine((origins) => origins.every(isOrigin))
      .transform((origins) => origins.map((origin) => new URL(origin).origin).join(" ")),
    error: say.badFrameAncestors,
  },
};

type Name = keyof typeof SETTINGS;

function read(env: Env, name: Name): z.ZodSafeParseResult<string> | undefined {
  const text = String(env[name] ?? "").trim();
  return text ? SETTINGS[name].schema.safeParse(text) : undefined;
}

/** Returns a message for each bad brand setting. A bad one closes the dashboard, but stops no event. */
export function brandErrors(env: Env): ErrorMessage[] {
  return (Object.keys(SETTINGS) as Name[])
    .filter((name) => read(env, name)?.error)
    .map((name) => SETTINGS[name].error);
}

/** The brand is how the platform shows itself to its merchants. A bad setting reads as unset. */
export interface Brand {
  name?: string;
  /** The colour is written as `#rrggbb`. */
  color?: string;
  logoUrl?: string;
  /** The origins are separated by spaces. */
  frameAncestors?: string;
}

export function brandOf(env: Env): Brand {
  return {
    name: read(env, "BRAND_NAME")?.data,
    color: read(env, "BRAND_COLOR")?.data,
    logoUrl: read(env, "BRAND_LOGO_URL")?.data,
    frameAncestors: read(env, "FRAME_ANCESTORS")?.data,
  };
}
