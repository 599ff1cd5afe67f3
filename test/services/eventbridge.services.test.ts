import { randomUUID } from "node:crypto";
import { EventBridge } from "@aws-sdk/client-eventbridge";
import { describe, expect, test } from "vitest";
import { sdkSettings } from "./aws-keys.js";
import { useMoto } from "./moto.js";
import { motoRelay } from "./moto-relay.js";
import { bodiesOf, errorsOf, expectRefusalUntil, refusal, TYPE, useEndpoints } from "./recado.js";
import { AWKWARD_DATA, numbered, RAW_PAYLOAD } from "./samples.js";

const moto = useMoto();
const newEndpoint = useEndpoints();

const SOURCE = "com.example.shop";
const BATCH = { batch: { max_events: 10 } };

/** Makes a bus whose rule passes events to a queue, if their source and type are right. */
async function newBus() {
  const events = new EventBridge(sdkSettings(moto.url, moto.adminKey));
  const [name, queue] = [randomUUID(), await moto.queue()];
  const { EventBusArn: arn } = await events.createEventBus({ Name: name });
  const EventPattern = JSON.stringify({ source: [SOURCE], "detail-type": [TYPE] });
  await events.putRule({ EventBusName: name, Name: "paid", EventPattern });
  const Targets = [{ Id: "queue", Arn: queue.arn }];
  await events.putTargets({ EventBusName: name, Rule: "paid", Targets });
  const texts = async () => (await queue.drain()).map(({ Body }) => Body);
  return { name, arn, texts, events: async () => (await texts()).map((text) => JSON.parse(text)) };
}

/** The policy names no bus, since moto matches no resource of EventBridge's but `*`. */
async function endpointFor(event_bus, settings, tenant) {
  const auth = await moto.keyAllowing("events:PutEvents", "*");
  const options = { event_bus, source: SOURCE };
  return newEndpoint({ kind: "eventbridge", url: moto.url, auth, options, ...settings }, tenant);
}

describe.each([
  ["alone", {}],
  ["in a batch", BATCH],
])("an event that is sent %s", (_, settings) => {
  // moto parses a Detail and writes it again, so only its values can be compared in the queue.
  test("passes a rule with its Source, its DetailType and the values of its Detail", async () => {
    const bus = await newBus();
    const deliveries = await (await endpointFor(bus.name, settings)).deliver(AWKWARD_DATA);
    const texts = await bus.texts();
    expect(texts).toHaveLength(AWKWARD_DATA.length);
    expect(texts.join()).toContain("9007199254740993123");

    for (const { body, attempts } of deliveries) {
      expect(attempts).toMatchObject([{ status_code: 200, error: null }]);
      expect(attempts[0].batch_size).toBe(settings.batch && AWKWARD_DATA.length);
      const { EventId } = JSON.parse(attempts[0].response_body);
      const event = texts.map((text) => JSON.parse(text)).find(({ id }) => id === EventId);
      expect(event).toMatchObject({ source: SOURCE, "detail-type": TYPE });
      expect(event.detail).toEqual(JSON.parse(body));
    }
  });

  test("leaves Recado with its Detail byte for byte, even a raw payload", async () => {
    const bus = await newBus();
    const { url, calls } = await motoRelay(moto, "events");
    const endpoint = await endpointFor(bus.name, { ...settings, url }, { envelope: "none" });
    await endpoint.deliver(AWKWARD_DATA);
    await endpoint.deliverRaw(RAW_PAYLOAD);

    const details = calls.flatMap(({ input }) => input.Entries).map(({ Detail }) => Detail);
    expect(details.sort()).toEqual([...AWKWARD_DATA, RAW_PAYLOAD].sort());
    expect(await bus.events()).toHaveLength(details.length);
  });
});

test("a bus may be named by its ARN", async () => {
  const bus = await newBus();
  const [{ event_id: id }] = await (await endpointFor(bus.arn)).deliver();
  expect(await bus.events()).toMatchObject([{ detail: { id } }]);
});

test("an entry of a batch that the bus refuses is retried alone", async () => {
  const bus = await newBus();
  // Recado writes no entry that moto refuses, so one is damaged on its way.
  const changeFirst = ({ Entries }) => Object.assign(Entries[1], { Detail: "{" });
  const { url, calls } = await motoRelay(moto, "events", { changeFirst });
  const endpoint = await endpointFor(bus.name, { ...BATCH, url }, { retry_schedule: [0] });
  const deliveries = await endpoint.deliver(numbered(3));

  expect(errorsOf(deliveries)).toEqual([[null], ["rejected", null], [null]]);
  expect(deliveries[1].attempts[0].error_detail).toBe("MalformedDetail: Detail is malformed.");
  expect(calls.map(({ input }) => input.Entries.length)).toEqual([3, 1]);
  const details = (await bus.events()).map(({ detail }) => JSON.stringify(detail));
  expect(details.sort()).toEqual(bodiesOf(deliveries));
});

test.each([
  [
    "a wrong secret",
    () => ({ ...moto.adminKey, secret_access_key: "wrong" }),
    /^SignatureDoesNotMatch/,
  ],
  ["a key that may not put events", () => moto.keyAllowing("events:PutRule", "*"), /^AccessDenied/],
])("%s is refused in the service's words, until the key is replaced", async (_, key, words) => {
  const bus = await newBus();
  const endpoint = await endpointFor(bus.name, { auth: await key() });
  const mend = () => endpoint.update({ auth: moto.adminKey });
  await expectRefusalUntil(mend, { endpoint, arrived: bus.events, attempt: refusal(403, words) });
});
