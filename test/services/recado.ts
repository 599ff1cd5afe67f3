import { Svix } from "svix";
import { afterAll, beforeAll, expect } from "vitest";
import { all, eventually, service } from "../support/local.js";

export const TYPE = "order.paid";

/** The body is written here from what was published, so that nothing of Recado's is compared with itself. */
const standardBody = ({ id, created_at }, data) =>
  `{"id":"${id}","type":"${TYPE}","timestamp":"${created_at}","livemode":true,"data":${data}}`;

/** Runs the built Worker for the tests of one file. Returns a function that makes a tenant with one endpoint. */
export function useEndpoints() {
  let recado;
  beforeAll(async () => {
    recado = await service();
  });
  afterAll(() => recado?.stop());

  /** A failure is not retried, unless the tenant's policy says so. */
  return async (settings, { profile, ...policy } = {}) => {
    const shop = await recado.tenant({ profile, policy: { retry_schedule: [], ...policy } });
    const { id, secret } = await shop.endpoints.create(settings);

    async function ended(deliveryId) {
      const read = () => shop.deliveries.get(deliveryId);
      await eventually(async () => (await read()).status).not.toBe("pending");
      return read();
    }
    async function deliveryOf(event_id) {
      const [delivery] = await all(shop.deliveries.list({ event_id }));
      return ended(delivery.id);
    }

    return {
      id,
      secret,
      update: (patch) => shop.endpoints.update(id, patch),
      /** Publishes an event for each JSON text. Returns their ended deliveries, each with its `body` under `standard`. */
      async deliver(texts = ["{}"]) {
        const events = texts.map((raw_data) => ({ type: TYPE, raw_data }));
        const deliveries = [];
        for (const [index, event] of (await shop.events.publishBatch(events)).entries())
          deliveries.push({
            ...(await deliveryOf(event.id)),
            body: standardBody(event, texts[index]),
          });
        return deliveries;
      },
      /** Publishes through Svix's API, and returns the ended delivery. */
      async deliverRaw(rawPayload) {
        const platform = { kind: "platform", environment: "live", scopes: ["events:write"] };
        const { secret: key } = await recado.admin.keys.create(platform);
        const svix = new Svix(key, { serverUrl: recado.url });
        const message = { eventType: TYPE, payload: {}, transformationsParams: { rawPayload } };
        return deliveryOf((await svix.message.create(shop.id, message)).id);
      },
      async resend(delivery) {
        await shop.deliveries.resend(delivery.id);
        return ended(delivery.id);
      },
    };
  };
}

export const bodiesOf = (deliveries) => deliveries.map(({ body }) => body).sort();

/** Returns each delivery's errors, in which null is an attempt that succeeded. */
export const errorsOf = (deliveries) =>
  deliveries.map(({ attempts }) => attempts.map(({ error }) => error));

/**
 * Checks that an event is refused with `attempt` and doesn't arrive, and that a resend does arrive
 * after `mend`. `arrived` returns what the service holds.
 */
export async function expectRefusalUntil(mend, { endpoint, arrived, attempt }) {
  const [delivery] = await endpoint.deliver();
  expect(delivery).toMatchObject({ status: "exhausted", attempts: [attempt] });
  expect(await arrived()).toEqual([]);

  await mend();
  expect(await endpoint.resend(delivery)).toMatchObject({ status: "delivered" });
  expect(JSON.stringify(await arrived())).toContain(delivery.event_id);
}

/** Describes an attempt that a service refused in these words. Its answer is never kept. */
export const refusal = (status_code, words) => ({
  status_code,
  error: "http_status",
  error_detail: expect.stringMatching(words),
  response_body: null,
});
