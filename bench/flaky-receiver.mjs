import { hash } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { startReceiver } from "../dist/cli/local/receiver.js";
import { SECRET } from "./sink.mjs";

/** Returns each event's id and bytes. A batch is cut, since parsing it could hide a change in them. */
function eventsIn(id, body) {
  if (!id.startsWith("bat_")) return [{ id, body }];
  return String(body)
    .slice('{"events":['.length, -"]}".length)
    .split(/,(?=\{"id":"evt_)/)
    .map((envelope) => ({ id: JSON.parse(envelope).id, body: envelope }));
}

/**
 * Of 100 requests, it answers 5 with a 500, cuts 2 off, and is slow with 1. It also refuses every fifth batch
 * of several with a 422. `rolls` are 0 to 99, and `answerMs` is how long every answer takes.
 */
export async function startFlakyReceiver(rolls, answerMs = 0) {
  const verifier = new Webhook(SECRET);
  const seen = {
    attempted: new Set(),
    accepted: new Set(),
    bodies: new Set(),
    /** Lists the event ids of each batch of several. */
    batches: [],
    refused: 0,
    duplicates: 0,
    failed: 0,
    forged: 0,
    /** This is the most requests that one endpoint has had open. Each endpoint has a path of its own. */
    mostOpen: 0,
  };
  const open = new Map();
  let requests = 0;

  async function judge(ids) {
    if (ids.length > 1 && seen.batches.push(ids) % 5 === 1) {
      seen.refused++;
      return 422;
    }
    const roll = rolls[requests++ % rolls.length];
    if (roll < 7) seen.failed++;
    if (roll < 5) return 500;
    if (roll < 7) throw new Error("cut off");
    for (const id of ids) {
      if (seen.accepted.has(id)) seen.duplicates++;
      seen.accepted.add(id);
    }
    if (roll === 7) await pause(50);
    return 200;
  }

  const receiver = await startReceiver(async ({ path, headers, body }) => {
    try {
      verifier.verify(body, headers);
    } catch {
      seen.forged++;
    }
    const events = eventsIn(headers["webhook-id"], body);
    for (const event of events) {
      seen.attempted.add(event.id);
      seen.bodies.add(`${event.id} ${hash("sha1", event.body)}`);
    }
    if (answerMs > 0) {
      const own = open.get(path) ?? new Set();
      open.set(path, own.add(events));
      seen.mostOpen = Math.max(seen.mostOpen, own.size);
      await pause(answerMs);
      own.delete(events);
    }
    return judge(events.map(({ id }) => id));
  });
  return Object.assign(seen, receiver);
}
