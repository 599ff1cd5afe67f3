// As fast as a Durable Object can go: it is told how many to send, and only signs and fetches.
import { DurableObject } from "cloudflare:workers";

export class Sender extends DurableObject {
  async send(url, { secret, count, event }) {
    const raw = Uint8Array.from(atob(secret.slice("whsec_".length)), (c) => c.charCodeAt(0));
    const key = await crypto.subtle.importKey(
      "raw",
      raw,
      { name: "HMAC", hash: "SHA-256" },
      false,
      ["sign"],
    );
    const encoder = new TextEncoder();
    const body = JSON.stringify(event);
    for (let index = 0; index < count; index++) {
      const [id, timestamp] = [`evt_${index}`, String(Math.floor(Date.now() / 1000))];
      const mac = await crypto.subtle.sign(
        "HMAC",
        key,
        encoder.encode(`${id}.${timestamp}.${body}`),
      );
      const headers = {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": `v1,${btoa(String.fromCharCode(...new Uint8Array(mac)))}`,
      };
      await (await fetch(url, { method: "POST", headers, body })).text();
    }
  }
}

export default {
  async fetch(request, env) {
    const { urls, ...order } = await request.json();
    await Promise.all(urls.map((url) => env.SENDERS.getByName(url).send(url, order)));
    return new Response(null, { status: 204 });
  },
};
