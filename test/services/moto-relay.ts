import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";
import { signedCall } from "./aws-keys.js";

/**
 * Relays calls to moto until the test ends, and keeps each one's `input` and `output` in `calls`.
 * `changeFirst` may edit the first input, so every call is signed anew, with the admin's key.
 * `losesFirst` is "request" or "answer", and breaks the first call's connection at that point.
 */
export async function motoRelay(moto, service, { changeFirst, losesFirst } = {}) {
  const calls = [];
  const server = createServer(async (incoming, outgoing) => {
    const call = { input: await json(incoming) };
    const isFirst = calls.push(call) === 1;
    if (isFirst && losesFirst === "request") return outgoing.destroy();
    if (isFirst) changeFirst?.(call.input);
    const { "content-type": type, "x-amz-target": target } = incoming.headers;
    const answer = await signedCall(moto.adminKey, service, moto.url, {
      headers: { "content-type": type, "x-amz-target": target },
      body: JSON.stringify(call.input),
    });
    call.output = JSON.parse(answer);
    if (isFirst && losesFirst === "answer") outgoing.destroy();
    else outgoing.writeHead(200, { "content-type": type, connection: "close" }).end(answer);
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${await listenOn(server, 0)}`, calls };
}
