import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../dist/cli/local/ports.js";
import { PROFILES } from "../../dist/profiles/index.js";
import { generateSecret, importSecret, signedHeaders } from "../../dist/profiles/signing.js";
import { eventually, listener, service, start } from "../support/local.js";

const build = mkdtempSync(join(tmpdir(), "recado-"));
const COMMANDS = {
  Node: () => [process.execPath, ["docs/receivers/receiver.mjs"]],
  Python: () => ["python3", ["docs/receivers/receiver.py"]],
  PHP: (port) => ["php", ["-S", `127.0.0.1:${port}`, "docs/receivers/receiver.php"]],
  Go: () => [join(build, "receiver"), []],
};

let recado;
beforeAll(async () => {
  execFileSync("go", ["build", "-o", join(build, "receiver"), "docs/receivers/receiver.go"]);
  recado = await service();
});
afterAll(async () => {
  await recado?.stop();
  rmSync(build, { recursive: true });
});

async function runReceiver(language, profile, secret) {
  const port = await freePort(0);
  const env = { WEBHOOK_SECRET: secret, WEBHOOK_PROFILE: profile, PORT: String(port) };
  const run = start(...COMMANDS[language](port), { env });
  await eventually(() => run.stdout + run.stderr).toMatch(/listening|started/);
  return `http://127.0.0.1:${port}/`;
}

const event = {
  type: "order.paid",
  raw_data: '{"name":"Conceição 👨‍👩‍👧‍👦","id":9007199254740993123,"p":2.50}',
};

describe.each(Object.keys(COMMANDS))("the %s receiver", (language) => {
  test.each(Object.keys(PROFILES))(
    "takes real %s deliveries, and nothing else",
    async (profile) => {
      const secret = generateSecret();
      const url = await runReceiver(language, profile, secret);
      const shop = await recado.tenant({ profile, policy: { retry_schedule: [] } });
      const tap = await listener();
      const { id } = await shop.endpoints.create({ url, secret });
      await shop.endpoints.create({ url: tap.url, secret });
      const answerToDelivery = async () => {
        const query = { event_id: (await shop.events.publish(event)).id, endpoint_id: id };
        const attempt = async () => (await shop.deliveries.list(query).page()).data[0].attempts[0];
        await eventually(attempt).toBeDefined();
        return (await attempt()).status_code;
      };

      expect(await answerToDelivery(), "valid").toBe(204);
      await shop.endpoints.rotateSecret(id);
      expect(await answerToDelivery(), "mid-rotation, holding the old secret").toBe(204);
      await shop.endpoints.finishRotation(id);
      expect(await answerToDelivery(), "another secret").toBe(401);
      await shop.endpoints.rotateSecret(id, { secret });
      expect(await answerToDelivery(), "mid-rotation, holding the new secret").toBe(204);

      await eventually(() => tap.requests.length).toBeGreaterThan(0);
      const { body, headers: real } = tap.requests[0];
      const { scheme, policy } = PROFILES[profile];
      const prefix = policy.header_prefix.toLowerCase();
      const signed = Object.fromEntries(
        Object.entries(real).filter(([name]) => name.startsWith(prefix)),
      );
      const answerTo = async (headers, text = body) =>
        (await fetch(url, { method: "POST", headers, body: text })).status;
      const signedAt = async (offset) => {
        const message = {
          eventId: "e",
          eventType: "t",
          deliveryId: "d",
          attempt: 1,
          timestamp: Math.floor(Date.now() / 1000) + offset,
        };
        return signedHeaders(
          { scheme, prefix, keys: [await importSecret(scheme, secret)] },
          message,
          body,
        );
      };

      expect(await answerTo(signed), "replayed at once").toBe(204);
      expect(await answerTo(signed, body.replace("2.50", "2.5")), "tampered").toBe(401);
      expect(await answerTo(await signedAt(-200)), "within the tolerance").toBe(204);
      for (const offset of [-400, 400])
        expect(await answerTo(await signedAt(offset)), "stale").toBe(401);
      expect(await answerTo({}), "no headers").toBe(401);
      const signature = signed[`${prefix}-signature`];
      for (const value of [
        "",
        "v1",
        "t=,v1=",
        "t=NaN,v1=00",
        "v1,é",
        `t=${"9".repeat(40)}`,
        signature.slice(0, -2),
        signature.replace("v1", "v0"),
      ]) {
        expect(
          await answerTo({ ...signed, [`${prefix}-signature`]: value }),
          `malformed: ${value}`,
        ).toBe(401);
      }
    },
  );
});
