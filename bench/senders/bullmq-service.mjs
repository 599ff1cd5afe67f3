// The sender that a team would write for itself, as one process: Hono, BullMQ and Redis.
import { createHmac, randomUUID } from "node:crypto";
import { serve } from "@hono/node-server";
import { Queue, Worker } from "bullmq";
import { Hono } from "hono";

const connection = { host: "127.0.0.1", port: Number(process.argv[2]) };
const defaultJobOptions = {
  attempts: 10,
  backoff: { type: "exponential", delay: 5000 },
  removeOnComplete: { age: 30 * 86_400 },
};
const queuesByKey = new Map();

async function openEndpoint(url, secret, concurrency) {
  const key = Buffer.from(secret.slice("whsec_".length), "base64");
  const deliver = async ({ id, data: { body } }) => {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac("sha256", key)
      .update(`${id}.${timestamp}.${body}`)
      .digest("base64");
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature}`,
    };
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(15_000),
    });
    const text = (await response.text()).slice(0, 1024);
    if (!response.ok) throw new Error(`${response.status} ${text}`);
    return { status: response.status, text };
  };
  const name = randomUUID();
  await new Worker(name, deliver, { connection, concurrency }).waitUntilReady();
  return new Queue(name, { connection, defaultJobOptions });
}

async function publish(c, events) {
  const queues = queuesByKey.get(c.req.header("authorization"));
  if (!queues) return c.body(null, 401);
  const jobs = events.map(({ type, data }) => {
    const id = `evt_${randomUUID().replaceAll("-", "")}`;
    const body = JSON.stringify({ id, type, timestamp: new Date(), livemode: true, data });
    return { name: type, data: { body }, opts: { jobId: id } };
  });
  const [{ name, data, opts }] = jobs;
  await Promise.all(
    queues.map((queue) => (jobs.length > 1 ? queue.addBulk(jobs) : queue.add(name, data, opts))),
  );
  return c.json({ data: jobs.map((job) => ({ id: job.opts.jobId })) }, 202);
}

const app = new Hono()
  .post("/v1/events", async (c) => publish(c, [await c.req.json()]))
  .post("/v1/events/batch", async (c) => publish(c, (await c.req.json()).events))
  .post("/tenants", async (c) => {
    const { urls, secret, concurrency } = await c.req.json();
    const key = randomUUID();
    queuesByKey.set(
      `Bearer ${key}`,
      await Promise.all(urls.map((url) => openEndpoint(url, secret, concurrency))),
    );
    return c.text(key);
  });

const serverOptions = { keepAliveTimeout: 600_000 };
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, serverOptions }, ({ port }) =>
  process.send(port),
);
process.on("disconnect", () => process.exit());
