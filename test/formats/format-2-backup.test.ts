import { expect, test } from "vitest";
import { MINUTE } from "../../src/lib/time.js";
import manifest from "../fixtures/format-2/backup/backup.json";
import lines from "../fixtures/format-2/backup/parts.jsonl?raw";
import { admin } from "../support/api.js";
import { restoreParts } from "../support/backups.js";
import { advance, cron } from "../support/clock.js";
import {
  expectRepeatsToBeKnown,
  expectSavedAnswers,
  expectScrubbed,
  saved,
  surroundings,
} from "../support/format-2.js";
import { accepts } from "../support/verifiers.js";

test("a backup of the second format restores whole, and its pending deliveries are sent on resuming", async () => {
  const hosts = surroundings();
  const parts = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  await restoreParts({ ...manifest, parts });
  await expectSavedAnswers();
  await expectRepeatsToBeKnown();

  await advance(5 * MINUTE);
  await cron();
  await advance(0);
  expect(Object.values(hosts).flatMap(({ requests }) => requests)).toEqual([]);
  await expectScrubbed();

  await admin.post("/v1/admin/resume", { environment: "live" });
  await advance(0);
  expect(hosts.shop.requests).toMatchObject([{ body: saved.body }]);
  expect(await accepts("standard", saved.signing_secrets.shop[1], hosts.shop.requests[0])).toBe(
    true,
  );
  expect(hosts.application.requests).toMatchObject([{ body: '{"total":10}' }]);
  expect(hosts.mover.ids()).toEqual(["before-move"]);
});
