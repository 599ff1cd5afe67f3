import { randomUUID } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { verify } from "../../dist/client/verify.js";
import { accepts } from "../support/verifiers.js";
import { useMoto } from "./moto.js";
import { motoRelay } from "./moto-relay.js";
import { bodiesOf, errorsOf, expectRefusalUntil, refusal, TYPE, useEndpoints } from "./recado.js";
import { AWKWARD_DATA, numbered, RAW_PAYLOAD } from "./samples.js";

const moto = useMoto();
const newEndpoint = useEndpoints();

const FIFO = { FifoQueue: "true" };
const BATCH = { batch: { max_events: 10 } };
const ALONE_AND_IN_BATCHES = [
  ["alone", {}],
  ["in a batch", BATCH],
];

/** AWS counts SendMessageBatch as sqs:SendMessage, but moto wants it named too. */
async function endpointFor(queue, settings = {}, tenant = {}) {
  const actions = ["sqs:SendMessage", ...(settings.batch ? ["sqs:SendMessageBatch"] : [])];
  const auth = await moto.keyAllowing(actions, queue.arn);
  return newEndpoint({ kind: "sqs", url: queue.url, auth, ...settings }, tenant);
}

/** The endpoint reaches its queue through a relay that injects `fault`, and retries once, at once. */
async function relayedEndpoint(queue, fault, settings) {
  const { url, calls } = await motoRelay(moto, "sqs", fault);
  const relayed = { ...settings, url: url + new URL(queue.url).pathname };
  return { ...(await endpointFor(queue, relayed, { retry_schedule: [0] })), calls };
}

const textsIn = async (queue) => (await queue.drain()).map(({ Body }) => Body);

/** A consumer gives a message's attributes to a verifier in the place of headers. */
const asRequest = ({ Body, MessageAttributes }) => ({
  body: Body,
  headers: Object.fromEntries(
    Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]),
  ),
});

describe.each(ALONE_AND_IN_BATCHES)("a message that is sent %s", (_, settings) => {
  test("is the event byte for byte, and its attributes verify", async () => {
    const queue = await moto.queue();
    const { deliver, secret } = await endpointFor(queue, settings);
    const deliveries = await deliver(AWKWARD_DATA);
    const messages = await queue.drain();
    expect(messages).toHaveLength(AWKWARD_DATA.length);

    for (const { event_id: id, body, attempts } of deliveries) {
      expect(attempts).toMatchObject([{ status_code: 200, error: null }]);
      expect(attempts[0].batch_size).toBe(settings.batch && AWKWARD_DATA.length);
      const { MessageId } = JSON.parse(attempts[0].response_body);
      const request = asRequest(messages.find((message) => message.MessageId === MessageId));
      expect(request).toMatchObject({ body, headers: { id, type: TYPE } });
      expect(await verify({ secret, ...request })).toMatchObject({ id, text: body });
      expect(new Webhook(secret).verify(request.body, request.headers)).toMatchObject({ id });
    }
  });

  test("keeps the white space of a raw payload", async () => {
    const queue = await moto.queue();
    const { deliverRaw, secret } = await endpointFor(queue, settings, { envelope: "none" });
    const { event_id: id } = await deliverRaw(RAW_PAYLOAD);
    const [request] = (await queue.drain()).map(asRequest);
    expect(await verify({ secret, ...request })).toMatchObject({ id, text: RAW_PAYLOAD });
  });

  test("verifies under loja, also with Stripe's library", async () => {
    const queue = await moto.queue();
    const { deliver, secret } = await endpointFor(queue, settings, { profile: "loja" });
    const [{ event_id: id }] = await deliver([AWKWARD_DATA[0]]);
    const [{ body, headers }] = (await queue.drain()).map(asRequest);
    expect(body).toContain(AWKWARD_DATA[0]);
    expect(await verify({ secret, profile: "loja", body, headers })).toMatchObject({ id });
    const lowerCased = Object.fromEntries(new Headers(headers));
    expect(await accepts("loja", secret, { body, headers: lowerCased })).toBe(true);
  });
});

test("the characters that SQS forbids arrive as escapes, which the signature covers", async () => {
  const queue = await moto.queue();
  const { deliver, secret } = await endpointFor(queue);
  await deliver(['{"text":"\uFFFE\uFFFF"}']);
  const [request] = (await queue.drain()).map(asRequest);
  expect(request.body).toContain(String.raw`{"text":"\ufffe\uffff"}`);
  expect((await verify({ secret, ...request })).event.data).toEqual({ text: "\uFFFE\uFFFF" });
});

describe("a FIFO queue", () => {
  test.each([
    ["under strict order", { ordering: "strict" }],
    ["in batches, with one in flight", { ...BATCH, max_in_flight: 1 }],
  ])("gets events in publish order %s, in one group", async (_, settings) => {
    const queue = await moto.queue(FIFO);
    const endpoint = await endpointFor(queue, settings);
    const deliveries = await endpoint.deliver(numbered(25));
    expect(await queue.drain()).toMatchObject(
      deliveries.map(({ body }) => ({ Body: body, Attributes: { MessageGroupId: endpoint.id } })),
    );
  });

  test("keeps that order across a retry, under strict order", async () => {
    const queue = await moto.queue(FIFO);
    const endpoint = await relayedEndpoint(
      queue,
      { losesFirst: "request" },
      { ordering: "strict" },
    );
    const deliveries = await endpoint.deliver(numbered(3));
    expect(errorsOf(deliveries)).toEqual([["connection", null], [null], [null]]);
    expect(await textsIn(queue)).toEqual(deliveries.map(({ body }) => body));
  });

  test.each(ALONE_AND_IN_BATCHES)(
    "drops the retry of a message that it took %s, and takes a resend",
    async (_, settings) => {
      const queue = await moto.queue(FIFO);
      const endpoint = await relayedEndpoint(queue, { losesFirst: "answer" }, settings);
      const [delivery] = await endpoint.deliver();
      expect(errorsOf([delivery])).toEqual([["connection", null]]);
      await endpoint.resend(delivery);

      // The queue is read only now, since moto forgets a message's id once the message is deleted.
      const sent = endpoint.calls.map(({ output }) => (output.Successful?.[0] ?? output).MessageId);
      expect(sent).toHaveLength(3);
      expect(await queue.drain()).toMatchObject([
        { MessageId: sent[0], Body: delivery.body },
        { MessageId: sent[2], Body: delivery.body },
      ]);
    },
  );
});

describe("in a batch", () => {
  test("an entry that the queue refuses is retried alone", async () => {
    const queue = await moto.queue();
    // A delay that is too long is the only thing for which moto refuses one entry.
    const changeFirst = ({ Entries }) => Object.assign(Entries[1], { DelaySeconds: 1800 });
    const endpoint = await relayedEndpoint(queue, { changeFirst }, BATCH);
    const deliveries = await endpoint.deliver(numbered(3));

    expect(errorsOf(deliveries)).toEqual([[null], ["rejected", null], [null]]);
    expect(deliveries[1].attempts[0].error_detail).toMatch(/^InvalidParameterValue: .*Delay/);
    expect(endpoint.calls.map(({ input }) => input.Entries.length)).toEqual([3, 1]);
    expect((await textsIn(queue)).sort()).toEqual(bodiesOf(deliveries));
  });

  test("an event over the queue's own size limit fails alone, and is not retried", async () => {
    const queue = await moto.queue({ MaximumMessageSize: "1024" });
    const { deliver } = await endpointFor(queue, BATCH, { retry_schedule: [0] });
    const [first, large, last] = await deliver(["{}", `{"text":"${"x".repeat(1024)}"}`, "{}"]);

    expect(large.status).toBe("exhausted");
    expect(large.attempts.filter(({ split }) => !split)).toMatchObject([
      { error: "too_large", error_detail: expect.stringContaining("shorter than 1024 bytes") },
    ]);
    expect((await textsIn(queue)).sort()).toEqual(bodiesOf([first, last]));
  });
});

describe("a refusal is logged in the service's words, and a resend arrives once it is mended", () => {
  const changed = (fields) => () => ({ ...moto.adminKey, ...fields });

  test.each([
    ["a wrong secret", changed({ secret_access_key: "wrong" }), 403, /^SignatureDoesNotMatch/],
    ["an unknown key", changed({ access_key_id: "AKIANONE" }), 403, /^InvalidClientTokenId/],
    ["a wrong region", changed({ region: "us-east-1" }), 400, /^QueueDoesNotExist/],
    [
      "a key that may only receive",
      ({ arn }) => moto.keyAllowing("sqs:ReceiveMessage", arn),
      403,
      /^AccessDenied/,
    ],
    [
      "another queue's key",
      async () => moto.keyAllowing("sqs:SendMessage", (await moto.queue()).arn),
      403,
      /^AccessDenied/,
    ],
  ])("%s", async (_, keyFor, status, words) => {
    const queue = await moto.queue();
    const endpoint = await endpointFor(queue, { auth: await keyFor(queue) });
    const mend = () => endpoint.update({ auth: moto.adminKey });
    await expectRefusalUntil(mend, {
      endpoint,
      arrived: queue.drain,
      attempt: refusal(status, words),
    });
  });

  // moto 5.1 writes this error as XML, with its message in a CDATA section.
  test("the error's message is kept beside its code", async () => {
    const queue = await moto.queue();
    const auth = await moto.keyAllowing("sqs:ReceiveMessage", queue.arn);
    const [{ attempts }] = await (await endpointFor(queue, { auth })).deliver();
    const words = /^AccessDenied: User: \S+ is not authorized to perform: sqs:SendMessage$/;
    expect(attempts).toMatchObject([refusal(403, words)]);
  });

  test("no such queue", async () => {
    const name = randomUUID();
    const url = `${moto.url}/123456789012/${name}`;
    let queue;
    const mend = async () => {
      queue = await moto.queue({}, name);
    };
    await expectRefusalUntil(mend, {
      endpoint: await newEndpoint({ kind: "sqs", url, auth: moto.adminKey }),
      arrived: () => queue?.drain() ?? [],
      attempt: refusal(400, /^QueueDoesNotExist: The specified queue does not exist/),
    });
  });
});
