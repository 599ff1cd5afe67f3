type Fields = Record<string, string | number | boolean | null | undefined | string[]>;

/** Logs one line of JSON. Pass ids, counts and codes only: no payload, URL, header or secret. */
export function log(level: "info" | "warn" | "error", event: string, fields: Fields): void {
  console[level](JSON.stringify({ level, event, ...fields }));
}

/** Returns the innermost cause's message. Drizzle's outer one quotes the bound values, so it is never used. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : "unknown error";
  return error.cause === undefined ? error.message : causeOf(error.cause);
}
