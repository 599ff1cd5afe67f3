import { join, resolve } from "node:path";
import { z } from "zod";
import { Recado } from "../client/index.js";
import type { ProfileName } from "../contract/tenants.js";
import { MINUTE } from "../lib/time.js";
import { readState, writeState } from "./files.js";
import { freePort } from "./local/ports.js";
import { projectSettings } from "./local/project.js";
import { type Received, startReceiver } from "./local/receiver.js";
import { openSandbox, SAMPLE_EVENT } from "./local/sandbox.js";
import { verifyAsAnyEndpoint } from "./local/signatures.js";
import { startWorker } from "./local/worker.js";
import { lockFolder } from "./lock.js";
import { note, type Report } from "./output.js";
import { generateSecrets, Secrets } from "./secrets.js";

const State = z.object({
  secrets: Secrets,
  key: z.string().optional(),
  endpointId: z.string().optional(),
  receiverPort: z.number().optional(),
  shards: z.number().optional(),
});

export interface DevOptions {
  port: number;
  dir: string;
  profile?: ProfileName;
  shards?: number;
  verbose?: boolean;
}

function banner(
  facts: Record<"url" | "key" | "admin_token" | "dashboard_url" | "receiver_url" | "dir", string>,
): string {
  return `Recado is running. Ctrl-C stops it, and its data stays in ${facts.dir}.

  API          ${facts.url}
  Dashboard    ${facts.dashboard_url}
               (opens once, signed in; sign in with the admin token for the operator's view)
  Reference    ${facts.url}/docs
  Sandbox key  ${facts.key}
  Admin token  ${facts.admin_token}
  Receiver     ${facts.receiver_url}

Publish an event:

  curl ${facts.url}/v1/events -H 'Authorization: Bearer ${facts.key}' -H 'Content-Type: application/json' -d '{"type":"order.paid","data":{"order":2208}}'

Or point the recado command here:

  export RECADO_URL=${facts.url} RECADO_KEY=${facts.key}
`;
}

/** Runs Recado on this machine, with a sandbox tenant and a receiver, until it is interrupted. */
export async function dev(options: DevOptions, report: Report): Promise<void> {
  const dir = resolve(options.dir);
  lockFolder(dir);
  const statePath = join(dir, "dev.json");
  const state = readState(statePath, State) ?? { secrets: generateSecrets() };
  // Tenants may live in the shards of an earlier start, so none is ever left out.
  state.shards = Math.max(state.shards ?? 0, options.shards ?? 0);
  if (state.shards > (options.shards ?? Infinity))
    note(`${options.dir} has ${state.shards} further shards, and keeps them all.`);
  writeState(statePath, state);

  const port = await freePort(options.port);
  if (options.port !== 0 && port !== options.port)
    note(`Port ${options.port} is taken, so Recado is using ${port}.`);
  const worker = await startWorker({
    secrets: state.secrets,
    dataDir: join(dir, "data"),
    port,
    shards: state.shards,
    ...projectSettings(),
    onLog: (line) => (options.verbose || line.includes('"level":"error"')) && note(line),
  });

  const check = async (request: Received): Promise<number> => {
    try {
      const { events } = await verifyAsAnyEndpoint(worker, state.secrets, receiver.port, request);
      for (const { id, text } of events)
        report({ event: "verified", id }, `Receiver: signature verified for ${text.slice(0, 300)}`);
      return 200;
    } catch (error) {
      const reason = (error as Error).message;
      report({ event: "refused", reason }, `Receiver: refused a request. ${reason}`);
      return 401;
    }
  };
  const receiver = await startReceiver(check, state.receiverPort);
  const { url } = worker;
  const { ADMIN_TOKEN: adminToken } = state.secrets;
  const { key, endpointId } = await openSandbox({
    url,
    adminToken,
    receiverUrl: receiver.url,
    profile: options.profile,
    saved: state,
  });
  writeState(statePath, { ...state, key, endpointId, receiverPort: receiver.port });

  const client = new Recado({ url, key });
  const facts = {
    dashboard_url: (await client.portalLinks.create()).url,
    url,
    key,
    admin_token: adminToken,
    endpoint_id: endpointId,
    receiver_url: receiver.url,
    dir: options.dir,
  };
  report({ event: "ready", ...facts }, banner(facts));
  await client.events.publish(SAMPLE_EVENT);

  const runCron = (): Promise<void> => worker.runCron().catch((error) => note(error.message));
  setInterval(runCron, MINUTE);
  await runCron();
}
