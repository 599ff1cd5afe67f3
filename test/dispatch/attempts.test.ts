import { expect, test, vi } from "vitest";
import { DAY, MINUTE } from "../../src/lib/time.js";
import { tenant } from "../support/api.js";
import { advance, settle } from "../support/clock.js";
import { inTurn } from "../support/network.js";

/** The delivery after its first attempt. */
async function firstAttempt(answer, settings) {
  const shop = await tenant(settings);
  const { host } = await shop.endpoint(answer);
  await shop.publish();
  await settle();
  const [delivery] = await shop.deliveries();
  return { shop, host, delivery, attempt: delivery.attempts[0] };
}

test.each([
  [200, null],
  [204, null],
  [299, null],
  [404, "http_status"],
  [520, "connection"],
  [522, "connection"],
  [526, "connection"],
  [530, "dns"],
])("status %i gives the error %s", async (status, error) => {
  const { delivery, attempt } = await firstAttempt(status);
  expect(attempt).toMatchObject({ number: 1, status_code: status, error });
  expect(delivery.status).toBe(error ? "pending" : "delivered");
});

test.each([301, 302, 307, 308])("a %i is a failure, and is not followed", async (status) => {
  const { host, attempt } = await firstAttempt(() =>
    Response.redirect("https://example.com/", status),
  );
  expect(attempt).toMatchObject({ status_code: status, error: "redirect" });
  expect(host.requests).toMatchObject([{ redirect: "manual" }]);
});

test.each([
  ["DNS lookup failed", "dns"],
  ["TLS peer's certificate is not trusted", "connection"],
  ["Network connection lost.", "connection"],
])("when fetch throws '%s', the cause is logged and it is retried", async (message, error) => {
  const { shop, attempt } = await firstAttempt((_, host) => {
    if (host.requests.length === 1) throw new Error(message);
    return 200;
  });
  expect(attempt).toMatchObject({ status_code: null, error, error_detail: message });
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 2 }]);
});

test.each([
  [{ profile: "standard" }, 15],
  [{ profile: "loja" }, 15],
  [{ profile: "qorvie" }, 10],
  [{ policy: { timeout_seconds: 2 } }, 2],
])("a silent receiver times out under %o", async (settings, seconds) => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  const { attempt } = await firstAttempt(({ signal }) => {
    const [expire, delay] = timers.mock.lastCall;
    if (delay === seconds * 1000) expire();
    signal.throwIfAborted();
    return 200;
  }, settings);
  expect(attempt).toMatchObject({ status_code: null, error: "timeout" });
});

test.each([
  ["text/html; charset=ISO-8859-1", [0x6e, 0xe3, 0x6f], "não"],
  ['text/plain;Charset="windows-1252"', [0x80, 0x31], "€1"],
  ["text/plain; charset=utf-16le", [0x6e, 0, 0xe3, 0, 0x6f, 0], "não"],
  ["text/plain; charset=shift_jis", [0x93, 0xfa], "日"],
  ["text/plain; charset=nonsense", [0x6e, 0xc3, 0xa3, 0x6f], "não"],
  ["text/plain; charset=latin1", Array(2000).fill(0xe3), "ã".repeat(512)],
])("an answer in %s is read as that", async (type, bytes, text) => {
  const { attempt } = await firstAttempt(
    () => new Response(new Uint8Array(bytes), { status: 500, headers: { "content-type": type } }),
  );
  expect(attempt.response_body).toBe(text);
});

test("of a 5 MB answer, 1 KiB is kept and the rest is not read", async () => {
  let pulled = 0;
  const pull = (controller) => {
    pulled += 999;
    if (pulled > 5_000_000) controller.close();
    else controller.enqueue(new TextEncoder().encode("€".repeat(333)));
  };
  const { delivery, attempt } = await firstAttempt(
    () => new Response(new ReadableStream({ pull }), { status: 500 }),
  );
  expect(attempt.response_body).toBe("€".repeat(341));
  expect(delivery.attempt_count).toBe(1);
  expect(pulled).toBeLessThan(10_000);
});

test.each([
  ["bytes that aren't UTF-8", () => new Uint8Array([0x6f, 0xff, 0x00, 0x6b]), "o\ufffd\0k"],
  [
    "a body that breaks off",
    () => new ReadableStream({ pull: (controller) => controller.error(new Error("reset")) }),
    "",
  ],
  ["a body that never ends", () => new ReadableStream(), ""],
])("a 200 with %s is delivered once", async (_, body, kept) => {
  const { delivery, attempt } = await firstAttempt(() => new Response(body()));
  expect(delivery).toMatchObject({ status: "delivered", attempt_count: 1 });
  expect(attempt.response_body).toBe(kept);
});

test("three endpoints that each fail once all get the event", async () => {
  const shop = await tenant();
  for (let i = 0; i < 3; i++) await shop.endpoint(inTurn(500, 200));
  await shop.publish();
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject(
    Array(3).fill({ status: "delivered", attempt_count: 2 }),
  );
});

test("the log keeps the last 20 attempts", async () => {
  const { shop } = await firstAttempt(500, { policy: { retry_schedule: Array(24).fill(1) } });
  await advance(DAY);
  const [{ attempt_count, attempts }] = await shop.deliveries();
  expect(attempt_count).toBe(25);
  expect(attempts.map(({ number }) => number)).toEqual(Array.from({ length: 20 }, (_, i) => i + 6));
});

test.each([
  "Too many subrequests.",
  "Too many subrequests by single Worker invocation.",
  "Too many API requests by single worker invocation.",
  "Subrequest depth limit exceeded.",
])("when fetch throws '%s', Recado is at fault and no attempt is used", async (message) => {
  const { shop, host, delivery } = await firstAttempt(() => {
    throw new Error(message);
  });
  expect(delivery).toMatchObject({ status: "pending", attempts: [] });
  expect(await shop.get(`/v1/endpoints/${delivery.endpoint_id}/inspect`)).toMatchObject({
    waiting_for: "platform_limit",
    consecutive_failures: 0,
  });
  host.answer = 200;
  await advance(MINUTE);
  expect(await shop.deliveries()).toMatchObject([{ status: "delivered", attempt_count: 1 }]);
});
