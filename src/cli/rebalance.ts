import type { Recado } from "../client/index.js";
import { CliError, note, type Report } from "./output.js";
import { countOf, followJob, megabytes } from "./progress.js";

/** Makes the planned moves one by one. A move that has begun goes on if the command is stopped. */
export async function rebalance(
  client: Recado,
  { dryRun }: { dryRun?: boolean },
  report: Report,
): Promise<void> {
  for await (const { name, status, detail } of client.admin.listShards())
    if (status === "unreachable") note(`${name} is unreachable, and is left out: ${detail}`);
  const { moves, unresolved, too_large } = await client.admin.planRebalance();
  const lines = moves.map(
    (move) =>
      `  ${move.tenant_id}: ${move.from} to ${move.to}, about ${megabytes(move.estimated_bytes)}`,
  );
  const nothing =
    unresolved.length > 0
      ? "No move would help."
      : "No shard is filling, so there is nothing to move.";
  report(
    { event: "plan", moves, unresolved, too_large },
    moves.length > 0 ? `The plan:\n${lines.join("\n")}` : nothing,
  );

  if (dryRun && moves.length > 0) note("Nothing was moved. Run this without --dry-run to do so.");
  for (const [index, { tenant_id, to }] of (dryRun ? [] : moves).entries()) {
    note(`Move ${index + 1} of ${moves.length}: ${tenant_id}`);
    const started = await client.tenants.move(tenant_id, { shard: to });
    const job = await followJob(client, started, "event");
    report(
      { event: "moved", tenant_id, shard: to, job },
      `Moved ${tenant_id} to ${to}, with ${countOf(job.done, "event")}.`,
    );
  }
  if (unresolved.length > 0) {
    const reasons = unresolved.map((name) => {
      const large = too_large.find(({ shard }) => shard === name);
      const cure = large
        ? `${large.tenant_id} alone takes about ${megabytes(large.estimated_bytes)}, which is too large for any shard. Shorten its retention_days.`
        : "Add a shard, or shorten retention_days.";
      return `${name} can't be brought under 60%. ${cure}`;
    });
    throw new CliError(reasons.join("\n"));
  }
}
