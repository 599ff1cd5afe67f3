// A user's program: it publishes an event to itself, and verifies it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Published, Recado } from "recado/client";
import { verify } from "recado/verify";

const server = createServer(async (request, response) => {
  const { id } = await verify({ secret, headers: request.headers, body: await buffer(request) });
  console.log("verified", id);
  response.setHeader("connection", "close").end();
  server.close();
});
await once(server.listen(0, "127.0.0.1"), "listening");

const [url, key] = process.argv.slice(2);
const shop = new Recado({ url, key, tenant: "shop", environment: "test" });
await shop.tenants.put("shop");
const { port } = server.address() as AddressInfo;
const { secret } = await shop.endpoints.create({ url: `http://127.0.0.1:${port}/` });
const event = await shop.events.publish({ id: "order-2207", type: "order.paid", data: {} });
event satisfies Published;
// @ts-expect-error The types are the API's own, and not `any`.
event.deliveries satisfies string;
