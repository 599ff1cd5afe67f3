type Fields = Record<string, string | number | boolean | null | undefined | string[]>;

/** One JSON line. Pass ids, counts and codes only: no payload, URL, header or secret. */
export function log(level: "info" | "warn" | "error", event: string, fields: Fields): void {
  console[level](JSON.stringify({ level, event, ...fields }));
}

/** The innermost cause. Drizzle's outer message quotes the bound values, so it is never used. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : "unknown error";
  return error.cause === undefined ? error.message : causeOf(error.cause);
}
