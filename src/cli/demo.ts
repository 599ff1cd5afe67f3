import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, Recado } from "../client/index.js";
import { verify } from "../client/verify.js";
import type { ProfileName } from "../contract/tenants.js";
import { MINUTE } from "../lib/time.js";
import { type Received, startReceiver } from "./local/receiver.js";
import { SAMPLE_EVENT } from "./local/sandbox.js";
import { startWorker } from "./local/worker.js";
import { CliError, type Report } from "./output.js";
import { generateSecrets } from "./secrets.js";

async function finishedDelivery(shop: Recado): Promise<Delivery> {
  for (const giveUpAt = Date.now() + MINUTE; Date.now() < giveUpAt; await sleep(100)) {
    const [delivery] = (await shop.deliveries.list().page()).data;
    if (delivery && delivery.status !== "pending") return delivery;
  }
  throw new CliError("The delivery was still pending after a minute.");
}

/** Sends one event through the real Worker to a receiver that fails once. Nothing is kept afterwards. */
export async function demo({ profile }: { profile: ProfileName }, report: Report): Promise<void> {
  const secrets = generateSecrets();
  const worker = await startWorker({ secrets });
  const { url } = worker;
  const shop = new Recado({ url, key: secrets.ADMIN_TOKEN, tenant: "demo", environment: "test" });
  const seen = { requests: 0, verifiedId: "" };

  const answer = async ({ headers, body }: Received): Promise<number> => {
    await published;
    if (++seen.requests === 1) {
      report({ event: "failed", status: 500 }, "Attempt 1: the receiver is down, and answers 500.");
      return 500;
    }
    try {
      const { id, text } = await verify({ secret, profile, headers, body });
      seen.verifiedId = id;
      report({ event: "verified", id }, `Attempt 2: signature verified for ${text}`);
      return 200;
    } catch (error) {
      const reason = (error as Error).message;
      report({ event: "refused", reason }, `Attempt 2: refused. ${reason}`);
      return 401;
    }
  };
  const receiver = await startReceiver(answer);
  await shop.tenants.put("demo", { profile, policy: { retry_schedule: [1] } });
  const { secret } = await shop.endpoints.create({ url: receiver.url });
  const published = shop.events.publish(SAMPLE_EVENT).then(({ id, type }) => {
    report({ event: "published", id }, `Published ${type} as ${id}.`);
    return id;
  });
  const id = await published;
  const delivery = await finishedDelivery(shop);
  await Promise.all([worker.stop(), receiver.stop()]);

  if (seen.verifiedId !== id || delivery.status !== "delivered")
    throw new CliError(`No signature was verified, and the delivery is ${delivery.status}.`);
  const text = `Recado's log shows ${delivery.id} as delivered, in ${delivery.attempt_count} attempts.`;
  report({ event: "delivered", delivery }, text);
}
