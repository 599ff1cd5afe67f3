import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { HOST, listenOn } from "./ports.js";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Receiver {
  url: string;
  port: number;
  stop(): Promise<void>;
}

/** Starts a loopback server that answers each request with the status that `answer` returns. */
export async function startReceiver(
  answer: (request: Received) => number | Promise<number>,
  wantedPort = 0,
): Promise<Receiver> {
  const server = createServer(async (request, response) => {
    try {
      const body = await buffer(request);
      const { url: path = "/", headers } = request;
      response.statusCode = await answer({ path, headers, body });
      response.end();
    } catch {
      response.destroy();
    }
  });
  // Node closes an idle connection after 5 s. A busy workerd notices that too late, and the
  // request that it writes there fails without ever arriving.
  server.keepAliveTimeout = 0;
  const port = await listenOn(server, wantedPort);
  return {
    url: `http://${HOST}:${port}/webhooks`,
    port,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
