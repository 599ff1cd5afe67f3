import { env } from "cloudflare:workers";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { iso, SECOND } from "../../../src/lib/time.js";
import { admin, expectProblem } from "../../support/api.js";
import { runKeepers, skip, until } from "../../support/clock.js";
import { d1 } from "../../support/d1.js";
import { tenantIn, useShards } from "../../support/shards.js";
import { signedIn } from "../../support/visitor.js";

/* A shard that has tenants, and whose binding is missing or which doesn't answer. */

beforeEach(() => useShards(2));

const READS = [
  ["GET", "/v1/admin/endpoints"],
  ["GET", "/v1/admin/deliveries?reference=2207"],
  ["GET", "/v1/admin/audit"],
  ["GET", "/v1/admin/encryption"],
  ["GET", `/v1/jobs/job_${"0".repeat(32)}`],
  ["POST", "/v1/admin/withdraw", { environment: "live", reference: "2207", dry_run: true }],
  ["POST", "/v1/admin/recover", { environment: "live", since: iso(0), dry_run: true }],
];

async function twoTenants(reference) {
  const shops = [await tenantIn("SHARD_1"), await tenantIn("SHARD_2")];
  for (const shop of shops) await shop.publish({ reference });
  skip(1);
  return shops;
}

/** SHARD_2 answers nothing. Each wait of up to 10 s then runs out, once all else has answered. */
function hang() {
  const [timers, cleared] = ["setTimeout", "clearTimeout"].map((name) =>
    vi.spyOn(globalThis, name),
  );
  const fired = new Set();
  const waits = () =>
    timers.mock.calls.filter(
      (call, index) =>
        call[1] >= SECOND &&
        call[1] <= 10 * SECOND &&
        !fired.has(call) &&
        !cleared.mock.calls.flat().includes(timers.mock.results[index].value),
    );
  const delays = [];
  const { promise: ended, resolve } = Promise.withResolvers();
  d1.stall = async (_, name) => {
    if (name !== "SHARD_2") return;
    await until(() => waits().length === 1);
    const [wait] = waits();
    fired.add(wait);
    delays.push(wait[1]);
    wait[0]();
    await ended;
    throw new Error("too late");
  };
  onTestFinished(() => expect(delays).not.toEqual([]));
  return { delays, end: () => resolve(Object.assign(d1, { stall: null })) };
}

test("without its binding, each count and list is a 503 that names the shard", async () => {
  await twoTenants("2207");
  delete env.SHARD_2;
  for (const request of READS)
    expectProblem(await admin.call(...request), 503, "storage_unavailable", "SHARD_2");
  const operator = await signedIn(env.ADMIN_TOKEN);
  for (const page of ["incidents", "jobs"])
    expect((await operator.get(`/dashboard/admin/${page}`)).text).toContain("SHARD_2");
});

test.each(READS)("while it hangs, %s %s gives that 503 in time", async (...request) => {
  await twoTenants("2207");
  const { end } = hang();
  const response = await admin.call(...request).finally(end);
  expectProblem(response, 503, "storage_unavailable", "SHARD_2 is unavailable: it did not answer");
});

test("while it hangs, a withdrawal starts after a short wait", async () => {
  const shops = await twoTenants("2208");
  const { delays, end } = hang();
  const request = { environment: "live", reference: "2208" };
  const started = await admin.post("/v1/admin/withdraw", request).finally(end);
  expect([delays, started]).toMatchObject([[2 * SECOND], { status: "running", matched: 1 }]);
  await runKeepers();
  for (const shop of shops) expect(await shop.all("/v1/events")).toEqual([]);
});
