import { availableParallelism } from "node:os";
import { cloudflareTest } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";
import { bundledSource, bundleRule } from "./scripts/bundled-source.js";

const bindings = {
  ADMIN_TOKEN: "an-admin-token-for-tests-0123456789",
  SECRETS_KEY: "an-encryption-key-for-tests-0123456789",
  // The long forms of the cost and model tests.
  HISTORIES: process.env.HISTORIES ?? "",
  MODEL_RUNS: process.env.MODEL_RUNS ?? "",
  MODEL_SEED: process.env.MODEL_SEED ?? "",
};

// Tests bind these as SHARD_1 and so on, when they want more than one database.
const d1Databases = ["SPARE_1", "SPARE_2", "SPARE_3", "SPARE_4"];

// Tests bind this as ARCHIVE, when they want an archive.
const r2Buckets = ["SPARE_BUCKET"];

// The packages that Worker tests import themselves.
const PREBUNDLED = [
  "@cfworker/json-schema",
  "drizzle-orm",
  "fast-check",
  "standardwebhooks",
  "stripe",
  "zod",
];

// Wrangler's banner would ask the registry for a newer version.
const env = { WRANGLER_HIDE_BANNER: "true", WRANGLER_SEND_ERROR_REPORTS: "false" };

// Node parses these certificates at every start, and the tests start it hundreds of times. Only the
// package's test needs them, since it alone leaves loopback, for the registry.
const noCertificates = { NODE_EXTRA_CA_CERTS: "" };

const inNode = (name: string) => ({
  test: {
    name,
    env: name === "package" ? env : { ...env, ...noCertificates },
    include: [`test/**/*.${name}.test.ts`],
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});

export default defineConfig({
  test: {
    // Vitest's default leaves a core idle, and these tests also wait for disks and other processes.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        plugins: [
          bundledSource(),
          cloudflareTest({
            wrangler: { configPath: "wrangler.toml" },
            miniflare: { bindings, d1Databases, r2Buckets, modulesRules: [bundleRule] },
          }),
        ],
        test: {
          name: "worker",
          include: ["test/**/*.test.ts"],
          exclude: ["test/**/*.*.test.ts"],
          setupFiles: ["test/support/setup.ts"],
          // Loaded file by file into each test's isolate, these would take seconds.
          deps: { optimizer: { ssr: { enabled: true, include: PREBUNDLED, exclude: ["vitest"] } } },
          testTimeout: 300_000,
          hookTimeout: 120_000,
        },
      },
      // These run the built package. All but the first need more than Node.
      inNode("node"),
      inNode("verifiers"),
      inNode("browser"),
      inNode("services"),
      inNode("package"),
    ],
  },
});
