import { describe, expect, test } from "vitest";
import { MIB } from "../../src/contract/limits.js";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/lib/time.js";
import { noticesAbout, tenant } from "../support/api.js";
import { AWS, AWS_KINDS, awsEndpoint, jsonError, xmlError } from "../support/aws.js";
import { advance, runKeepers, settle } from "../support/clock.js";
import { deliver, script } from "../support/scripts.js";
import { everythingStored } from "../support/shards.js";

const IN_TENS = { batch: { max_events: 10 } };
const QUEUES = ["sqs", "eventbridge"];

async function attemptsOf(shop, eventId) {
  return (await shop.deliveries(`event_id=${eventId}`))[0].attempts;
}

/** Has the service give this answer to its next request only. */
function answerOnce(host, first) {
  const { answer } = host;
  host.answer = () => {
    host.answer = answer;
    return first();
  };
}

test.each([
  ["sqs", 400, "QueueDoesNotExist", "The specified queue does not exist."],
  ["sqs", 403, "AccessDenied", "User: recado is not authorized to perform: sqs:sendmessage"],
  [
    "eventbridge",
    400,
    "InvalidSignatureException",
    "Credential should be scoped to a valid region.",
  ],
  ["s3", 404, "NoSuchBucket", "The specified bucket does not exist"],
  ["s3", 301, "PermanentRedirect", "The bucket must be addressed using the specified endpoint."],
])(
  "%s's %i %s is logged in its words for the whole batch, and retried",
  async (kind, status, code, message) => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, kind, IN_TENS);
    answerOnce(host, () => AWS[kind].error(status, code, message));
    const ids = await shop.publishMany(3);
    await advance(MINUTE);
    const error = status === 301 ? "redirect" : "http_status";
    for (const id of ids)
      expect(await attemptsOf(shop, id)).toMatchObject([
        { status_code: status, error, error_detail: `${code}: ${message}`, response_body: null },
        { error: null },
      ]);
    expect(host.batches()).toEqual([ids, ids]);
    expect(await shop.get(path)).toMatchObject({ status: "enabled" });
  },
);

test("an error's entities are read, and the request that it quotes is not kept", async () => {
  const shop = await tenant({ policy: { retry_schedule: [] } });
  const { host } = await awsEndpoint(shop, "s3", { headers: { "x-amz-meta-a": "header-marker" } });
  const details = [];
  for (const answer of [
    () =>
      xmlError(
        400,
        "Malformed",
        "the region &apos;a&#39; is wrong &amp;lt;",
        "<Request>header-marker</Request>",
      ),
    () =>
      jsonError(
        403,
        "InvalidSignatureException",
        "No match.\n\nThe canonical string is header-marker",
      ),
    () => xmlError(403, "AccessDenied", "<![CDATA[<a> &amp; b]]>"),
    () => new Response("<html>header-marker</html>", { status: 502 }),
    () => jsonError(400, "Long", `a\u0007${"b".repeat(5000)}`),
  ]) {
    host.answer = answer;
    details.push((await deliver(shop)).attempts[0].error_detail);
  }
  expect(details).toEqual([
    "Malformed: the region 'a' is wrong &lt;",
    "InvalidSignatureException: No match.",
    "AccessDenied: <a> &amp; b",
    undefined,
    `Long: a ${"b".repeat(292)}`,
  ]);
  expect(await everythingStored()).not.toContain("header-marker");
});

test("a withdrawal erases the service's words, which may quote the event", async () => {
  const shop = await tenant();
  const { host } = await awsEndpoint(shop, "sqs", IN_TENS);
  const { answer } = host;
  host.answer = (request) =>
    request.body.includes("name-marker")
      ? AWS.sqs.error(400, "InvalidMessageContents", "name-marker")
      : answer(request);
  await shop.publish();
  const { attempts } = await deliver(shop, { reference: "r", data: { name: "name-marker" } });
  expect(attempts.map((attempt) => attempt.error_detail)).toEqual([
    "InvalidMessageContents",
    "InvalidMessageContents: name-marker",
  ]);
  await shop.post("/v1/events/withdraw", { reference: "r" });
  await runKeepers();
  expect(await everythingStored()).not.toContain("name-marker");
});

test("an error within a bucket's 200 is a failure", async () => {
  const shop = await tenant();
  const { host } = await awsEndpoint(shop, "s3");
  host.answer = () => xmlError(200, "InternalError", "Try again.");
  expect((await deliver(shop)).attempts).toMatchObject([
    { error: "rejected", error_detail: "InternalError: Try again." },
  ]);
});

describe.each(AWS_KINDS)("%s", (kind) => {
  test.each(["<!doctype html>Welcome", '{"ok":true}', "OK"])(
    "takes another server's %j for no confirmation",
    async (body) => {
      const shop = await tenant();
      const { host } = await awsEndpoint(shop, kind);
      host.answer = () => new Response(body);
      expect(await deliver(shop)).toMatchObject({
        status: "pending",
        attempts: [
          {
            status_code: 200,
            error: "rejected",
            error_detail: expect.stringContaining("check the URL"),
          },
        ],
      });
    },
  );

  const THROTTLED = {
    sqs: [403, "RequestThrottled"],
    eventbridge: [400, "ThrottlingException"],
    s3: [503, "SlowDown"],
  };

  test("is paused by throttling, under a profile that heeds no Retry-After", async () => {
    const shop = await tenant({ profile: "loja" });
    const { host, path } = await awsEndpoint(shop, kind);
    answerOnce(host, () => AWS[kind].error(...THROTTLED[kind], "Rate exceeded"));
    await shop.publishMany(3);
    await advance(4 * SECOND);
    expect(host.requests).toHaveLength(1);
    expect(await shop.get(`${path}/inspect`)).toMatchObject({ waiting_for: "retry_after" });
    await advance(2 * MINUTE);
    expect((await shop.deliveries()).map((each) => each.attempt_count)).toEqual([1, 1, 2]);
  });

  test("waits as long as the service asks", async () => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, kind);
    answerOnce(host, () => new Response(null, { status: 429, headers: { "retry-after": "90" } }));
    await shop.publishMany(2);
    await advance(HOUR);
    const [first, second] = host.requests;
    expect(second.at - first.at).toBe(90 * SECOND);
  });

  test("splits a batch that is refused for one event, and gives up on one that is too large", async () => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, kind, IN_TENS);
    const ids = await shop.publishMany(4);
    const { answer } = host;
    host.answer = (request) => (request.body.includes(ids[1]) ? 413 : answer(request));
    await settle();
    expect((await shop.deliveries("status=delivered")).length).toBe(3);
    expect(await shop.deliveries("status=exhausted")).toMatchObject([{ event_id: ids[1] }]);
    expect((await attemptsOf(shop, ids[1])).at(-1)).toMatchObject({ error: "too_large" });
  });
});

describe.each(QUEUES)("%s, which answers for each entry", (kind) => {
  test("retries alone the one entry that it refuses", async () => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, kind, IN_TENS);
    const ids = await shop.publishMany(10);
    host.refuse = (body) => body.includes(ids[3]) && ["InternalFailure", "Try again."];
    await settle();
    host.refuse = () => null;
    expect(await shop.get(path)).toMatchObject({ failing_since: null });
    await advance(MINUTE);
    expect(host.batches()).toEqual([ids, [ids[3]]]);
    expect(await attemptsOf(shop, ids[3])).toMatchObject([
      { status_code: 200, error: "rejected", error_detail: "InternalFailure: Try again." },
      { error: null },
    ]);
    expect(await attemptsOf(shop, ids[9])).toMatchObject([
      { error: null, response_body: expect.stringMatching(/^{"(Message|Event)Id":"\w+-9"}$/) },
    ]);
  });

  test("is paused by one throttled entry, and fails if it refuses them all", async () => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, kind, IN_TENS);
    host.refuse = () => ["ThrottlingException", "Rate exceeded."];
    await shop.publishMany(12);
    await settle();
    expect(host.requests).toHaveLength(1);
    expect(await shop.get(`${path}/inspect`)).toMatchObject({
      waiting_for: "retry_after",
      consecutive_failures: 1,
      last_error: "rejected",
    });
  });

  test("counts no event as delivered that its answer leaves out", async () => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, kind, IN_TENS);
    const some = { Successful: [{ Id: "0", MessageId: "m" }], Entries: [{ EventId: "e" }, {}] };
    host.answer = () => Response.json(some);
    const [first] = await shop.publishMany(2);
    await settle();
    expect(await shop.deliveries("status=delivered")).toMatchObject([{ event_id: first }]);
  });

  test.each([{}, IN_TENS, { ordering: "strict" }])(
    "fails an event that is too large at once, and holds up no other, with %j",
    async (settings) => {
      const shop = await tenant();
      const { host } = await awsEndpoint(shop, kind, settings);
      const large = await shop.publish({ data: { t: "é".repeat(MIB / 2 - 10) } });
      const next = await shop.publish();
      await settle();
      expect(host.batches()).toEqual([[next.id]]);
      const error_detail = expect.stringMatching(
        /^the event takes 10\d+ bytes, and the service allows/,
      );
      expect(await shop.deliveries("status=exhausted")).toMatchObject([
        { event_id: large.id, attempts: [{ error: "too_large", status_code: null, error_detail }] },
      ]);
      expect(await noticesAbout(shop)).toMatchObject([{ type: "delivery.exhausted" }]);
    },
  );

  test("keeps a batch within the service's size, and sends a large event once a script has cut it", async () => {
    const shop = await tenant();
    const { host, path } = await awsEndpoint(shop, kind, IN_TENS);
    await shop.publishMany(10, { data: { t: "x".repeat(MIB / 10 - 150) } });
    await settle();
    const sizes = host.bodies().map((bodies) => bodies.length);
    expect(sizes).toEqual([9, 1]);
    const { id } = await deliver(shop, { data: { t: "x".repeat(MIB - 10) } });
    await shop.patch(path, { transformation: script("delete w.payload.data;") });
    await shop.post(`/v1/deliveries/${id}/resend`);
    await advance(MINUTE);
    expect(await shop.get(`/v1/deliveries/${id}`)).toMatchObject({ status: "delivered" });
  });
});

describe("an event that is too large", () => {
  const OVER_QUEUE_LIMIT = [
    "InvalidParameterValue",
    "Reason: Message must be shorter than 1024 bytes.",
  ];
  const policy = { retry_schedule: [], disable_after_failures: 1, disable_after_seconds: 600 };

  test.each([{}, IN_TENS])("for a queue's own limit is not retried, with %j", async (settings) => {
    const shop = await tenant();
    const { host } = await awsEndpoint(shop, "sqs", settings);
    host.refuse = () => OVER_QUEUE_LIMIT;
    expect(await deliver(shop)).toMatchObject({
      status: "exhausted",
      attempts: [{ error: "too_large", error_detail: OVER_QUEUE_LIMIT.join(": ") }],
    });
  });

  test("may be so by its type, and a preview says so", async () => {
    const shop = await tenant();
    const { path } = await awsEndpoint(shop, "eventbridge");
    const type = "t".repeat(129);
    expect((await deliver(shop, { type })).attempts).toMatchObject([{ error: "too_large" }]);
    expect(await shop.post(`${path}/preview`, { type, data: {} })).toMatchObject({
      body: null,
      error: expect.stringContaining("128 characters"),
    });
  });

  test("never gets its endpoint disabled, and is not a failing endpoint's last chance", async () => {
    const shop = await tenant({ policy });
    const { host, path } = await awsEndpoint(shop, "eventbridge");
    const large = { type: "t".repeat(129) };
    await deliver(shop, large);
    await advance(DAY);
    expect(await shop.get(path)).toMatchObject({ status: "enabled", failing_since: null });

    answerOnce(host, () => 500);
    const { id } = await deliver(shop);
    await deliver(shop, large);
    await advance(DAY);
    expect(await shop.get(`/v1/deliveries/${id}`)).toMatchObject({ status: "delivered" });
    expect(await shop.get(path)).toMatchObject({ status: "enabled", failing_since: null });
  });

  test("ends a last chance all the same", async () => {
    const shop = await tenant({ policy });
    const { host, path } = await awsEndpoint(shop, "sqs");
    answerOnce(host, () => 500);
    host.refuse = () => OVER_QUEUE_LIMIT;
    await deliver(shop);
    await advance(DAY);
    expect(host.requests).toHaveLength(2);
    expect(await shop.get(path)).toMatchObject({ disabled_reason: "failing" });
  });
});
