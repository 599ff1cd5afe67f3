import { type KeyInput, Recado, RecadoError } from "../../client/index.js";
import type { ProfileName } from "../../contract/tenants.js";

const SANDBOX = "sandbox";
const SANDBOX_KEY: KeyInput = {
  tenant_id: SANDBOX,
  environment: "test",
  scopes: ["events:write", "webhooks:read", "webhooks:write"],
};

export const SAMPLE_EVENT = {
  type: "order.paid",
  reference: "2207",
  data: { order: { id: "ord_81", number: 2207, status: "paid", customer: { name: "Conceição" } } },
};

/** Holds what a later start needs in order to reuse the sandbox. */
export interface Sandbox {
  key: string;
  endpointId: string;
}

/** Resolves to undefined if the call fails with this status. */
function undefinedIf<Result>(status: number, call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error) => {
    if (error instanceof RecadoError && error.status === status) return undefined;
    throw error;
  });
}

export interface SandboxOptions {
  url: string;
  adminToken: string;
  receiverUrl: string;
  profile?: ProfileName;
  saved?: Partial<Sandbox>;
}

/** Sets up a tenant with a test key and an endpoint, reusing what is left of an earlier sandbox. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { url, adminToken, receiverUrl, saved = {} } = options;
  const admin = new Recado({ url, key: adminToken, tenant: SANDBOX, environment: "test" });
  await admin.tenants.put(SANDBOX, { name: "Sandbox", profile: options.profile });

  const works =
    saved.key &&
    (await undefinedIf(401, new Recado({ url, key: saved.key }).endpoints.list().page()));
  const key = (works && saved.key) || (await admin.keys.create(SANDBOX_KEY)).secret;

  const moved = { url: receiverUrl, headers: {} };
  const endpoint =
    (saved.endpointId &&
      (await undefinedIf(404, admin.endpoints.update(saved.endpointId, moved)))) ||
    (await admin.endpoints.create({ url: receiverUrl, description: "Local receiver" }));
  return { key, endpointId: endpoint.id };
}
