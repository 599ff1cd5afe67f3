import { type Recado, RecadoError } from "../client/index.js";
import type { Report } from "./output.js";
import { count, megabytes } from "./progress.js";

/** A monitoring key sees the health alone, and a list across shards fails while one is down. */
function ifAvailable<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error) => {
    if (error instanceof RecadoError && (error.status === 403 || error.status === 503))
      return undefined;
    throw error;
  });
}

/** Exits with 1 if Recado has a problem of its own. Merchants' failing endpoints are listed, and are none. */
export async function status(client: Recado, report: Report): Promise<void> {
  const [health, shards, failing] = await Promise.all([
    client.admin.health(),
    ifAvailable(client.admin.listShards().page()),
    ifAvailable(
      client.admin
        .listEndpoints({ failing: "true", status: "enabled", environment: "live", limit: 10 })
        .page(),
    ),
  ]);
  const sections: [title: string, lines: string[]][] = [
    ["Problems", health.problems.map(({ code, detail }) => `${code}: ${detail}`)],
    [
      "Databases",
      (shards?.data ?? []).map(
        (one) =>
          `${one.name}: ${one.status}, ${megabytes(one.size_bytes)} of ${megabytes(one.limit_bytes)}, ${count(one.tenants)} tenants`,
      ),
    ],
    [
      failing?.has_more ? "The newest 10 of the failing live endpoints" : "Failing live endpoints",
      (failing?.data ?? []).map(
        (one) =>
          `${one.id} of ${one.tenant_name ?? one.tenant_id}: ${one.fault ?? one.last_error ?? "failing"}, ${count(one.pending)} pending`,
      ),
    ],
  ];
  const text = sections.flatMap(([title, lines]) =>
    lines.length > 0 ? [`\n${title}`, ...lines.map((line) => `  ${line}`)] : [],
  );
  report(
    { ...health, shards: shards?.data, failing: failing?.data },
    [`Recado is ${health.status}.`, ...text].join("\n"),
  );
  if (health.status !== "ok") process.exitCode = 1;
}
