import { type Recado, RecadoError } from "../client/index.js";
import type { Report } from "./output.js";
import { count, countOf, megabytes } from "./progress.js";

const FAILING = { failing: "true", status: "enabled", environment: "live", limit: 10 } as const;

/** Tolerates the 403 that a monitoring key gets for a list, and the 503 that comes while a shard is down. */
function ifAvailable<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error) => {
    if (error instanceof RecadoError && (error.status === 403 || error.status === 503))
      return undefined;
    throw error;
  });
}

function section(title: string, lines: string[] = []): string[] {
  return lines.length > 0 ? [`\n${title}`, ...lines.map((line) => `  ${line}`)] : [];
}

/** Exits with 1 if Recado has a problem of its own. Failing endpoints are listed, but don't count as one. */
export async function status(client: Recado, report: Report): Promise<void> {
  const [health, shards, failing] = await Promise.all([
    client.admin.health(),
    ifAvailable(client.admin.listShards().page()),
    ifAvailable(client.admin.listEndpoints(FAILING).page()),
  ]);
  const shardLines = shards?.data.map(
    ({ name, status, size_bytes, limit_bytes, tenants }) =>
      `${name}: ${status}, ${megabytes(size_bytes)} of ${megabytes(limit_bytes)}, ${countOf(tenants, "tenant")}`,
  );
  const failingLines = failing?.data.map(
    ({ id, tenant_name, tenant_id, fault, last_error, pending }) =>
      `${id} of ${tenant_name ?? tenant_id}: ${fault ?? last_error ?? "failing"}, ${count(pending)} pending`,
  );
  const failingTitle = failing?.has_more
    ? "The newest 10 of the failing live endpoints"
    : "Failing live endpoints";
  const problemLines = health.problems.map(({ code, detail }) => `${code}: ${detail}`);
  const lines = [
    `Recado is ${health.status}.`,
    ...section("Problems", problemLines),
    ...section("Databases", shardLines),
    ...section(failingTitle, failingLines),
  ];
  report({ ...health, shards: shards?.data, failing: failing?.data }, lines.join("\n"));
  if (health.status !== "ok") process.exitCode = 1;
}
