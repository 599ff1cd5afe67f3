import { expect, test } from "vitest";
import { tenant } from "../support/api.js";
import { archivingTenant, letArchive } from "../support/archive.js";
import { dump, rows } from "../support/d1.js";
import { orderData } from "../support/orders.js";
import { everythingStored, finish } from "../support/shards.js";

/* Other tests show that data is gone by not finding it. These show that the search would have found it. */

test("the search for stored data reads a compressed body, until it is withdrawn", async () => {
  const shop = await tenant();
  const { id } = await shop.publish({ data: { ...orderData(5000), name: "Conceição-in-a-blob" } });
  expect(await rows("SELECT typeof(stored_body) AS form FROM events WHERE id = ?", id)).toEqual([
    { form: "blob" },
  ]);
  expect(await dump()).toContain("Conceição-in-a-blob");
  expect(await everythingStored()).toContain("Conceição-in-a-blob");

  await shop.post(`/v1/events/${id}/withdraw`);
  expect(await everythingStored()).not.toContain("Conceição-in-a-blob");
});

test("the search for stored data reads a segment, until its event is withdrawn", async () => {
  const shop = await archivingTenant();
  const { id } = await shop.publish({ data: { name: "Conceição-in-a-segment" } });
  await letArchive();
  expect(await dump()).not.toContain("Conceição-in-a-segment");
  expect(await everythingStored()).toContain("Conceição-in-a-segment");

  await finish(await shop.post(`/v1/events/${id}/withdraw`));
  expect(await everythingStored()).not.toContain("Conceição-in-a-segment");
});
