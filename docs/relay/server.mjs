// The fixed-address half of a relay, for Node 20 or later, with no dependencies.
// RELAY_TOKEN=... PORT=8080 node server.mjs
// It speaks plain HTTP on loopback. Put a proxy in front of it that serves HTTPS.
import { createRelay } from "./relay.mjs";

const server = createRelay({ token: process.env.RELAY_TOKEN });
server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", () =>
  console.log(JSON.stringify({ port: server.address().port })),
);
