import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";

export const HOST = "127.0.0.1";

/** Listens on `wanted` if it is free, and otherwise on a port that the system picks. */
export async function listenOn(server: Server, wanted: number): Promise<number> {
  try {
    await once(server.listen(wanted, HOST), "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    await once(server.listen(0, HOST), "listening");
  }
  return (server.address() as AddressInfo).port;
}

export async function freePort(wanted: number): Promise<number> {
  const probe = createServer();
  const port = await listenOn(probe, wanted);
  await once(probe.close(), "close");
  return port;
}
