import { expect, test } from "vitest";
import { admin } from "../support/api.js";
import { expectFormat1ToOpen } from "../support/format-1.js";
import { move, useShards } from "../support/shards.js";

test("the first format opens with shards added, and its dispatchers follow a move", () =>
  expectFormat1ToOpen(async () => {
    useShards();
    expect((await admin.get("/v1/admin/shards")).data.map(({ tenants }) => tenants)).toEqual([
      1, 0, 0, 0,
    ]);
    await move({ id: "tenant-1" }, "SHARD_2");
  }));
