// A program written for the first release, in which every id is a plain string. It is only compiled.
import type * as T from "recado/client";
import { Recado, RecadoError } from "recado/client";
import { type Refusal, VerificationError, verify } from "recado/verify";
import worker, { type EndpointDispatcher, type Env, type ShardKeeper } from "recado/worker";

declare const id: string;
declare const text: string;

const page = { limit: 10, starting_after: id };
const recado = new Recado({ url: text, key: text, tenant: id, retries: 0, timeoutMs: 1, fetch });
const { events, endpoints, deliveries, eventTypes, tenants, keys, portalLinks, admin } =
  recado.forTenant(id, "live");

const event = { id, type: text, reference: text, idempotency_key: text, created_at: text };
(await events.publish({ ...event, data: {} })) satisfies T.Published;
(await events.publishBatch([{ ...event, tenant_id: id, raw_data: text }])) satisfies T.Published[];
(await events.get(id)) satisfies T.EventBody;
events.list({ ...page, type: text, reference: text }) satisfies T.Listing<T.EventBody>;
(await events.listRaw(page).page()) satisfies T.Page<T.RawEvent>;

(await endpoints.create({ url: text, secret: text })) satisfies T.CreatedEndpoint;
(await endpoints.get(id)) satisfies T.Endpoint;
endpoints.list(page) satisfies AsyncIterable<T.Endpoint>;
(await endpoints.update(id, { event_types: [text], description: null })) satisfies T.Endpoint;
(await endpoints.delete(id)) satisfies T.Deleted;
(await endpoints.test(id)) satisfies T.Delivery;
(await endpoints.rotateSecret(id, { secret: text, overlap_seconds: 0 })) satisfies T.SigningSecret;
(await endpoints.finishRotation(id)) satisfies T.Endpoint;
(await endpoints.disable(id)) satisfies T.Endpoint;
(await endpoints.enable(id, { backlog: "skip" })) satisfies T.Endpoint;
(await endpoints.recover(id, { since: text })) satisfies T.Recovery;
(await endpoints.inspect(id)) satisfies T.Inspection;
(await endpoints.stats(id, { interval: "day" })) satisfies T.Stats;

(await deliveries.get(id)).attempts satisfies T.Attempt[];
deliveries.list({ ...page, endpoint_id: id, event_id: id }) satisfies T.Listing<T.Delivery>;
(await deliveries.resend(id)) satisfies T.Delivery;
(await deliveries.cancel(id)) satisfies T.Delivery;

eventTypes.list(page) satisfies T.Listing<T.EventType>;
(await eventTypes.put(text, { description: text })) satisfies T.EventType;
(await eventTypes.delete(text)) satisfies T.Deleted;

(await tenants.put(id, { name: text, policy: { retry_schedule: [1] } })) satisfies T.Tenant;
(await tenants.get(id)) satisfies T.Tenant;
tenants.list(page) satisfies T.Listing<T.Tenant>;
(await tenants.delete(id)) satisfies T.Tenant;

(await keys.create({ tenant_id: id, environment: "test" })) satisfies T.CreatedKey;
keys.list({ ...page, tenant_id: id }) satisfies T.Listing<T.Key>;
(await keys.revoke(id)) satisfies T.Deleted;

(await portalLinks.create({ scopes: ["webhooks:read"] })) satisfies T.PortalLink;
admin.listEndpoints({ ...page, failing: "true" }) satisfies T.Listing<T.AdminEndpoint>;
(await admin.encryption()) satisfies T.EncryptionStatus;

// Users build these shapes too, as in a test's stand-in or a row read from their own database.
id satisfies T.Published["id"] & T.EventBody["id"] & T.Endpoint["id"] & T.Tenant["id"];
id satisfies T.Delivery["id"] & T.Delivery["endpoint_id"] & T.Delivery["event_id"];
id satisfies T.Key["id"] & T.Key["tenant_id"];

// @ts-expect-error If the types had become `any`, every other line would pass.
(await endpoints.get(id)).id satisfies number;

try {
  const request = { secret: [text], body: text, headers: new Headers(), toleranceSeconds: 1 };
  (await verify<{ order: number }>({ ...request, profile: "loja" })).event.order satisfies number;
} catch (error) {
  if (error instanceof VerificationError) error.code satisfies Refusal;
  if (error instanceof RecadoError) error satisfies { code: string; errors: T.FieldError[] };
}

declare const bindings: { DB: D1Database; ENDPOINTS: DurableObjectNamespace<EndpointDispatcher> };
// This binding is the one step that the changelog asks of such a program.
declare const KEEPERS: DurableObjectNamespace<ShardKeeper>;
({ ...bindings, KEEPERS, ADMIN_TOKEN: text, SECRETS_KEY: text }) satisfies Env;
worker satisfies ExportedHandler<Env>;
