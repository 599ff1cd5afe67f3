import { hash } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { startReceiver } from "../dist/cli/local/receiver.js";
import { SECRET } from "./sink.mjs";

/** Of 100 requests, it answers 5 with a 500, cuts 2 off, and is slow with 1. `rolls` are 0 to 99. */
export async function startFlakyReceiver(rolls) {
  const verifier = new Webhook(SECRET);
  const seen = {
    attempted: new Set(),
    accepted: new Set(),
    bodies: new Set(),
    duplicates: 0,
    failed: 0,
    forged: 0,
  };
  let requests = 0;
  const receiver = await startReceiver(async ({ headers, body }) => {
    const id = headers["webhook-id"];
    try {
      verifier.verify(body, headers);
    } catch {
      seen.forged++;
    }
    seen.attempted.add(id);
    seen.bodies.add(`${id} ${hash("sha1", body)}`);
    const roll = rolls[requests++ % rolls.length];
    if (roll < 7) seen.failed++;
    if (roll < 5) return 500;
    if (roll < 7) throw new Error("cut off");
    if (seen.accepted.has(id)) seen.duplicates++;
    seen.accepted.add(id);
    if (roll === 7) await pause(50);
    return 200;
  });
  return Object.assign(seen, receiver);
}
