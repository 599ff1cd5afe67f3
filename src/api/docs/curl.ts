import { PLATFORM_SCOPES } from "../../contract/keys.js";
import type { Route } from "../route.js";
import { isSvixRoute } from "../svix/route.js";
import type { Credential, Example } from "./examples/example.js";

/** Gives the shell variable for a path's parameter, by the segment before it. */
const ID_VARIABLES: Record<string, string> = {
  deliveries: "DELIVERY_ID",
  endpoints: "ENDPOINT_ID",
  entregas: "DELIVERY_ID",
  "event-type": "EVENT_TYPE",
  "event-types": "EVENT_TYPE",
  events: "EVENT_ID",
  jobs: "JOB_ID",
  keys: "KEY_ID",
  tenants: "TENANT_ID",
  webhooks: "ENDPOINT_ID",
};

/** These variables hold a number or an object, so they take no quotes in a body. */
const JSON_VARIABLES = ["PART", "PARTS"];

function usualCredential(route: Route): Credential {
  if (isSvixRoute(route)) return "PLATFORM_KEY";
  const isBeyondTenant = ["admin", ...PLATFORM_SCOPES].includes(route.needs);
  return isBeyondTenant ? "ADMIN_TOKEN" : "RECADO_KEY";
}

function pathWithVariables(path: string, id?: string): string {
  return (id ? path.replace(/\{\w+\}(?!.*\{)/, () => id) : path).replace(
    /([\w-]+)\/\{(\w+)\}/g,
    (_, owner: string, name: string) => `${owner}/$${ID_VARIABLES[owner] ?? name.toUpperCase()}`,
  );
}

/** Indents JSON, but keeps each list of plain values on one line. */
export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/\[\n[^[\]{}]*\]/g, (list) =>
    list.replace(/,\n */g, ", ").replace(/\n */g, ""),
  );
}

function quotedBody(body: unknown): string {
  const json = formatJson(body)
    .replaceAll("'", "'\\''")
    .replace(/"\$(\w+)"/g, (variable, name: string) =>
      JSON_VARIABLES.includes(name) ? `'${variable}'` : `"'${variable}'"`,
    );
  return `'${json.replaceAll("\n", "\n  ")}'`;
}

/** Writes an example's request as a command for a POSIX shell. */
export function curlCommand(base: string, route: Route, example: Example): string {
  const { credential = usualCredential(route), query, body } = example;
  const url = base.replace(/["$`]/g, "\\$&") + pathWithVariables(route.path, example.id);
  const method = route.method === "get" ? "" : `-X ${route.method.toUpperCase()} `;
  const namesTenant = route.actsForAccount && credential !== "RECADO_KEY";
  const lines = [
    `curl ${method}"${url}${query ? `?${query}` : ""}"`,
    `-H "Authorization: Bearer $${credential}"`,
    namesTenant && '-H "Recado-Tenant: $TENANT_ID"',
    namesTenant && credential === "ADMIN_TOKEN" && '-H "Recado-Environment: test"',
    body && '-H "Content-Type: application/json"',
    body && `-d ${quotedBody(body)}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
