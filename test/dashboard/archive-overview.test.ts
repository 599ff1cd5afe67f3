import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { account } from "../support/api.js";
import { ARCHIVING, archivingTenant, failR2, letArchive, useArchive } from "../support/archive.js";
import { failShard } from "../support/d1.js";
import { tenantIn, useShards } from "../support/shards.js";
import { reading } from "../support/visitor.js";

async function overviewIn(language) {
  const headers = { "accept-language": language };
  return (await reading(env.ADMIN_TOKEN, "/dashboard/admin", headers)).text("");
}

test("the overview adds up the archive of every shard and environment, once there is one", async () => {
  useShards(1);
  useArchive();
  const first = await tenantIn("DB", { policy: ARCHIVING });
  const second = await tenantIn("SHARD_1", { policy: ARCHIVING });
  for (const shop of [first, second, await account(first.id, "test")]) await shop.publishMany(2);
  expect(await overviewIn("en")).not.toMatch(/archive/i);
  await letArchive();
  expect(await overviewIn("en")).toMatch(/Archive, in R2[\d.]+ kBArchived events: 6\./);
  expect(await overviewIn("pt-BR")).toMatch(/Arquivo, no R2[\d,]+ kBEventos arquivados: 6\./);
  failShard("SHARD_1");
  expect(await overviewIn("en")).toContain("Archived events: 4. These figures leave out SHARD_1.");
});

test("a failing archive is a problem on the overview, with its cause", async () => {
  useShards(1);
  const shop = await archivingTenant();
  await shop.publish();
  failR2();
  await letArchive();
  expect(await overviewIn("en")).toMatch(
    new RegExp(`needs attention.*Writing to the archive.*R2 failed.*${shop.id}`),
  );
  expect(await overviewIn("pt-BR")).toMatch(/Há falhas ao gravar no arquivo.*R2 failed/);
});
