import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import { advance, stubOf } from "../support/clock.js";
import { failQueries } from "../support/d1.js";

test("a dispatcher's row has the names that format 2's code reads", async () => {
  const shop = await tenant();
  const { id } = await shop.endpoint(() => {
    failQueries(/./, "before");
    return 410;
  });
  await shop.publish();
  await advance(MINUTE);

  const { json } = await runInDurableObject(stubOf(id), (_, { storage }) =>
    storage.sql.exec("SELECT json FROM memory").one(),
  );
  expect(JSON.parse(json)).toMatchObject({
    home: { tenantId: shop.id, shard: "DB", epoch: 0 },
    fault: { kind: "storage" },
    pause: null,
    lastAttempt: { status_code: 410, epoch: 0 },
    unrecorded: [{ homeEpoch: 0, epoch: 0, notices: [{ type: "endpoint.disabled", epoch: 0 }] }],
  });
});
