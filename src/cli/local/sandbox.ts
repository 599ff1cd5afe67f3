import { Recado, RecadoError } from "../../client/index.js";
import type { ProfileName } from "../../contract/tenants.js";

const SANDBOX = "sandbox";

export const SAMPLE_EVENT = {
  type: "order.paid",
  reference: "2207",
  data: { order: { id: "ord_81", number: 2207, status: "paid", customer: { name: "Conceição" } } },
};

/** What a second start needs in order to reuse the first one's sandbox. */
export interface Sandbox {
  key: string;
  endpointId: string;
}

/** Undefined in place of an error with this status. */
function unless<Result>(status: number, call: Promise<Result>): Promise<Result | undefined> {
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

/** A tenant with a test key and an endpoint. What is left of an earlier one is kept. */
export async function openSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { url, adminToken, receiverUrl, saved = {} } = options;
  const admin = new Recado({ url, key: adminToken, tenant: SANDBOX, environment: "test" });
  await admin.tenants.put(SANDBOX, {
    name: "Sandbox",
    profile: options.profile,
  });

  const works =
    saved.key && (await unless(401, new Recado({ url, key: saved.key }).endpoints.list().page()));
  const issue = async (): Promise<string> => {
    const scopes = ["events:write", "webhooks:read", "webhooks:write"] as const;
    return (
      await admin.keys.create({ tenant_id: SANDBOX, environment: "test", scopes: [...scopes] })
    ).secret;
  };
  const key = works && saved.key ? saved.key : await issue();

  const moved = { url: receiverUrl, headers: {} };
  const endpoint =
    (saved.endpointId && (await unless(404, admin.endpoints.update(saved.endpointId, moved)))) ||
    (await admin.endpoints.create({
      url: receiverUrl,
      description: "Local receiver",
    }));
  return { key, endpointId: endpoint.id };
}
