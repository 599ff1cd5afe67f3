import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Miniflare, type ModuleDefinition } from "miniflare";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { packagePath } from "../paths.js";
import type { Secrets } from "../secrets.js";
import { HOST } from "./ports.js";

export interface LocalOptions {
  secrets: Secrets;
  /** D1, R2 and the Durable Objects are kept in this folder. Without it they end with the process. */
  dataDir?: string;
  port?: number;
  /** This many databases are bound beside `DB`, as SHARD_1 and so on. */
  shards?: number;
  /** A local bucket is bound as ARCHIVE, unless this is false. */
  hasArchive?: boolean;
  vars?: Record<string, string>;
  /** Each of these bindings sends requests straight out, in the place of a certificate or a relay. */
  egresses?: string[];
  onLog?(line: string): void;
}

export interface LocalWorker {
  url: string;
  miniflare: Miniflare;
  /** Runs the cron handler, which starts the keepers' tasks. Cron triggers don't fire locally. */
  runCron(): Promise<void>;
  queryEveryShard<Row>(query: string, ...values: string[]): Promise<Row[]>;
  stop(): Promise<void>;
}

/** Lists the modules in a folder to which Wrangler has written a bundle. The entry comes first. */
export function modulesOf(bundle: string): ModuleDefinition[] {
  const files = readdirSync(bundle).map((name) => join(bundle, name));
  const ofType = (type: ModuleDefinition["type"], ending: string): ModuleDefinition[] =>
    files.filter((path) => path.endsWith(ending)).map((path) => ({ type, path }));
  const entry = { type: "ESModule", path: join(bundle, "index.js") } as const;
  return [entry, ...ofType("Text", ".sql"), ...ofType("CompiledWasm", ".wasm")];
}

const STRAIGHT_OUT = {
  network: { allow: ["public", "private"], tlsOptions: { trustBrowserCas: true } },
};

/** Runs the bundle that `wrangler deploy` would upload, in workerd, with wrangler.toml's bindings. */
export async function startWorker(options: LocalOptions): Promise<LocalWorker> {
  const bundle = packagePath("dist/bundle");
  const { workerOptions } = unstable_getMiniflareWorkerOptions(packagePath("wrangler.toml"));
  const shards = Array.from({ length: options.shards ?? 0 }, (_, index) => `SHARD_${index + 1}`);
  const miniflare = new Miniflare({
    ...workerOptions,
    name: "recado",
    modulesRoot: bundle,
    modules: modulesOf(bundle),
    bindings: {
      ...workerOptions.bindings,
      PLAN: "paid",
      ...options.vars,
      ...options.secrets,
      ALLOW_LOOPBACK: "true",
    },
    d1Databases: {
      ...(workerOptions.d1Databases as Record<string, string>),
      ...Object.fromEntries(shards.map((name) => [name, name])),
    },
    r2Buckets: options.hasArchive === false ? [] : ["ARCHIVE"],
    // These replace wrangler.toml's, whose certificates and other Workers exist only at Cloudflare.
    mtlsCertificates: {},
    serviceBindings: Object.fromEntries(
      options.egresses?.map((name) => [name, STRAIGHT_OUT]) ?? [],
    ),
    host: HOST,
    // Requests go straight to the Worker. Miniflare's own proxy, which runs cron, gets any port.
    unsafeDirectSockets: [{ host: HOST, port: options.port ?? 0 }],
    port: 0,
    cf: false,
    defaultPersistRoot: options.dataDir,
    unsafeTriggerHandlers: true,
    handleRuntimeStdio(...streams: [Readable, Readable]) {
      for (const input of streams) {
        if (options.onLog) createInterface({ input }).on("line", options.onLog);
        else input.resume();
      }
    },
  });
  const { origin } = await miniflare.ready;
  return {
    url: (await miniflare.unsafeGetDirectURL()).origin,
    miniflare,
    async runCron() {
      const response = await fetch(`${origin}/cdn-cgi/handler/scheduled`);
      const outcome = await response.text();
      if (!response.ok) throw new Error(`The cron jobs failed: ${outcome}`);
    },
    async queryEveryShard<Row>(query: string, ...values: string[]) {
      const found = ["DB", ...shards].map(async (name) => {
        const database = await miniflare.getD1Database(name);
        const statement = database.prepare(query).bind(...values);
        return (await statement.all()).results as Row[];
      });
      // A shard that nothing has used yet has no tables.
      const answers = await Promise.allSettled(found);
      return answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
    },
    stop: () => miniflare.dispose(),
  };
}
