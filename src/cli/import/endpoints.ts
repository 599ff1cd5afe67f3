import { RecadoError } from "../../client/index.js";
import { Policy } from "../../contract/tenants.js";
import { Endpoint, type FittedEndpoint, readEndpoint, SecretOut } from "./endpoint-body.js";
import { compareOAuth, storeOAuth } from "./oauth.js";
import { differs, type ImportResult, isDisabling, type Loss, type Run, Unfit } from "./run.js";
import { orNothing, type Server, ServerError } from "./server.js";
import {
  compareTransformation,
  isAboutTransformation,
  leftOut,
  predictRefusal,
} from "./transformation.js";
import { isPlausibleUrl, URL_RULE } from "./urls.js";

const MAX_ENDPOINTS = Policy.shape.max_endpoints.maxValue as number;

async function listEndpoints(server: Server, path: string): Promise<Endpoint[]> {
  const endpoints: Endpoint[] = [];
  for await (const { item } of server.list(path, Endpoint)) endpoints.push(item);
  return endpoints;
}

/** Recado keeps a URL's user and password in a header. */
function withoutCredentials(url: string): string {
  return Object.assign(new URL(url), { username: "", password: "" }).href;
}

async function compare(
  target: Server,
  path: string,
  existing: Endpoint,
  { body, keepsSecret }: FittedEndpoint,
  losses: Loss[],
): Promise<void> {
  if (withoutCredentials(existing.url) !== withoutCredentials(body.url))
    losses.push(differs("its URL in Svix is not the one in Recado"));
  const secretPath = `${path}/${existing.id}/secret`;
  if (keepsSecret && (await target.get(secretPath, SecretOut)).key !== body.secret)
    losses.push(differs("its secret in Svix is not the one in Recado"));
  losses.push(
    ...(await compareTransformation(target, `${path}/${existing.id}`, body.transformation)),
  );
  if (existing.disabled) return;
  // A rerun changes nothing, so it must not report as disabled an endpoint that is sending.
  for (const loss of losses.filter(isDisabling))
    Object.assign(loss, differs(`it is enabled in Recado, though ${loss.detail}`));
}

/** Predicts errors for a dry run. */
function assertAcceptable({ isLocal }: Run, { url, uid }: Endpoint, existing: Endpoint[]): void {
  if (!isPlausibleUrl(url, isLocal)) throw new Unfit(`its URL ${URL_RULE}`);
  const holder = uid && existing.find((endpoint) => endpoint.uid === uid);
  if (holder) throw new Unfit(`its uid belongs to ${holder.id} in Recado`);
}

/** `appRate` is the application's rate limit, which goes to each endpoint that has none. */
export async function importEndpoints(run: Run, appId: string, appRate?: number): Promise<void> {
  const { source, target, client, dryRun } = run;
  const path = `/app/${appId}/endpoint`;
  const tenant = client.forTenant(appId);
  let endpoints: Endpoint[];
  try {
    endpoints = await listEndpoints(source, path);
  } catch (error) {
    await run.track({ kind: "endpoint", id: "*", application: appId }, () => Promise.reject(error));
    return;
  }
  if (endpoints.length === 0) return;
  // A dry run creates no application, so the target may answer 404.
  const existing = (await listEndpoints(target, path).catch(orNothing(404))) ?? [];
  const wanted = new Set([...existing, ...endpoints].map(({ id }) => id)).size;
  let stored = existing.length;

  async function create(
    body: FittedEndpoint["body"],
    losses: Loss[],
    mayRaiseLimit = true,
  ): Promise<ImportResult> {
    try {
      await target.post(path, JSON.stringify(body), Endpoint);
      return "created";
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      if (error.reason === "limit_reached" && mayRaiseLimit) {
        await raiseLimit();
        return create(body, losses, false);
      }
      const { transformation, ...rest } = body;
      // The two are stored in one request, so the refusal has left no endpoint that could send without its script.
      if (transformation && isAboutTransformation(error)) {
        losses.push(leftOut(transformation.enabled, error.message));
        return create(
          { ...rest, disabled: rest.disabled || transformation.enabled },
          losses,
          mayRaiseLimit,
        );
      }
      if (error.status !== 409) throw error;
      // The endpoint exists already if the answer to an earlier try was lost.
      if (await target.get(`${path}/${body.id}`, Endpoint).catch(orNothing(404))) return "created";
      if (!error.message.includes(": id: ")) throw error;
      losses.push(differs("it was deleted in Recado, and is not made again"));
      return "existing";
    }
  }

  /** An endpoint with OAuth is enabled last, so that no interruption leaves it sending without a token. */
  async function createWithOAuth(
    body: FittedEndpoint["body"],
    oauth: FittedEndpoint["oauth"],
    losses: Loss[],
  ): Promise<ImportResult> {
    const outcome = await create({ ...body, disabled: body.disabled || Boolean(oauth) }, losses);
    if (outcome !== "created" || !oauth?.auth) return outcome;
    losses.push(...(await storeOAuth(tenant, body.id, oauth.auth)));
    if (!body.disabled && !losses.some(isDisabling))
      await tenant.endpoints.enable(body.id, { backlog: "send" });
    return outcome;
  }

  async function raiseLimit(): Promise<void> {
    const policy = { max_endpoints: Math.min(wanted, MAX_ENDPOINTS) };
    await client.tenants.put(appId, { policy }).catch((error) => {
      const isRefused = error instanceof RecadoError && !error.isUncertain;
      throw isRefused ? new Unfit(`max_endpoints can't be raised: ${error.message}`) : error;
    });
  }

  // If there is no room for all the endpoints, the enabled ones get it.
  endpoints.sort((a, b) => Number(a.disabled ?? false) - Number(b.disabled ?? false));
  for (const endpoint of endpoints) {
    await run.track({ kind: "endpoint", id: endpoint.id, application: appId }, async (losses) => {
      const fitted = await readEndpoint(run, path, endpoint, losses);
      const { oauth } = fitted;
      const known = existing.find(({ id }) => id === endpoint.id);
      if (known) {
        if (oauth)
          losses.push(...(await compareOAuth(tenant, known.id, oauth, !fitted.body.disabled)));
        await compare(target, path, known, fitted, losses);
        return "existing";
      }
      if (stored >= MAX_ENDPOINTS)
        throw new Unfit(`an application may have ${MAX_ENDPOINTS} endpoints at most`);
      const body = { ...fitted.body, rateLimit: fitted.body.rateLimit ?? appRate };
      if (oauth?.loss) losses.push(oauth.loss);
      if (dryRun) {
        assertAcceptable(run, body, existing);
        losses.push(...(await predictRefusal(client, appId, body.transformation)));
      }
      const outcome = dryRun ? "created" : await createWithOAuth(body, oauth, losses);
      if (outcome === "created") stored++;
      return outcome;
    });
  }
}
