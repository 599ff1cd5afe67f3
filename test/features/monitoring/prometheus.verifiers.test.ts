import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { ARCHIVING, archiveEvents } from "../../cli/archiving.js";
import { eventually, listener, service, start } from "../../support/local.js";

async function promtool(args, input) {
  const { code, stdout, stderr } = await start("promtool", args, { input }).done;
  expect(code, stdout + stderr).toBe(0);
}

test("promtool accepts /metrics and the example rules, which name only metrics that exist", async () => {
  const recado = await service({ shards: 1 });
  onTestFinished(recado.stop);
  const shop = await recado.tenant(ARCHIVING);
  await shop.endpoints.create({ url: (await listener()).url });
  await shop.events.publish({ type: "order.paid", data: {} });
  await eventually(() => recado.runCron().then(recado.admin.admin.metrics)).toContain(
    'recado_response_seconds_count{shard="SHARD_1",environment="live"} 1',
  );
  await archiveEvents(recado, shop.id);
  const metrics = await recado.admin.admin.metrics();
  await promtool(["check", "metrics"], metrics);
  await promtool(["check", "rules", "docs/alerts.yml"]);
  for (const name of readFileSync("docs/alerts.yml", "utf8").match(/recado_\w+/g))
    expect(metrics).toContain(`${name}{`);
});
