import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { listenOn } from "../../dist/cli/local/ports.js";
import { atLeast, atMost } from "../figures.mjs";
import { startSink, WEBHOOKS } from "../sink.mjs";
import { inTurns } from "../turns.mjs";
import { besidePlain, speedOf } from "./speed.mjs";

/** The token is about as long as a signed JWT, since every request carries it. */
const TOKEN = randomBytes(600).toString("base64url");

async function startTokenServer() {
  let requests = 0;
  const server = createServer((_, response) => {
    requests++;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ access_token: TOKEN, token_type: "Bearer", expires_in: 3600 }));
  });
  const token_url = `http://127.0.0.1:${await listenOn(server, 0)}/token`;
  return {
    auth: { type: "oauth2", token_url, client_id: "recado", client_secret: "a-client-secret" },
    requests: () => requests,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Makes a receiver of webhooks that throws unless each one has this Authorization header. */
const requiring = (authorization) => ({
  ...WEBHOOKS,
  read(headers, chunks) {
    assert.equal(headers.authorization, authorization);
    return WEBHOOKS.read(headers, chunks);
  },
});

/** Compares one endpoint's speed with OAuth and without. A run's tokens include those of its warm-up. */
export async function measureOAuth({ scale }) {
  const tokensOfRuns = [];
  const rounds = await inTurns({ plain: false, oauth: true }, async (hasAuth) => {
    const tokens = hasAuth ? await startTokenServer() : undefined;
    const sink = await startSink(requiring(tokens && `Bearer ${TOKEN}`));
    const perSecond = await speedOf(sink, scale, { auth: tokens?.auth }).finally(() => {
      sink.stop();
      tokens?.stop();
    });
    if (tokens) tokensOfRuns.push(tokens.requests());
    return perSecond;
  });
  const figures = besidePlain(rounds);
  const targets = {
    oauth_speed_vs_plain: atLeast(0.9, figures.oauth_vs_plain.median),
    token_requests_in_a_run: atMost(1, Math.max(...tokensOfRuns)),
  };
  return { figures, targets };
}
