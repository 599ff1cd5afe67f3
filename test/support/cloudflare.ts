import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listenOn } from "../../dist/cli/local/ports.js";

const refusal = (status, code) => ({ status, errors: [{ code, message: `error ${code}` }] });

async function storeUpload(account, request) {
  const form = await request.formData();
  const metadata = JSON.parse(form.get("metadata"));
  const given = metadata.bindings.filter(({ type }) => type === "secret_text");
  // As Wrangler documents, a deploy replaces the secrets that it names and deletes none.
  for (const { name, text } of given) account.secrets[name] = text;
  const files = [...form].filter(([name]) => /\.(js|sql)$/.test(name));
  const modules = files.map(async ([name, file]) => [name, await file.text()]);
  account.uploads.push({ metadata, modules: Object.fromEntries(await Promise.all(modules)) });
  const id = "0".repeat(32);
  return { result: { id, deployment_id: id, resources: { script: {} }, metadata: {} } };
}

async function answer(account, route, request) {
  const { uploads, databases, secrets } = account;
  const last = uploads.at(-1)?.metadata;
  const ifDeployed = (result) => (last ? { result } : refusal(404, 10007));
  const script = { migration_tag: "v1", tag: "tag", last_deployed_from: "wrangler" };
  switch (route) {
    case "GET workers/scripts/recado/secrets":
      return ifDeployed(Object.keys(secrets).map((name) => ({ name, type: "secret_text" })));
    case "GET workers/services/recado":
      return ifDeployed({ default_environment: { script } });
    case "GET workers/scripts/recado/settings":
      return ifDeployed({
        bindings: last?.bindings.map((b) => ({ ...b, ...account.bound[b.name] })),
      });
    case "PATCH workers/scripts/recado/script-settings":
    case "POST workers/scripts/recado/deployments":
    case "GET workers/scripts/recado/deployments":
      return { result: { deployments: [] } };
    case "GET workers/scripts":
      return { result: last ? [{ id: "recado", ...script }] : [] };
    case "GET d1/database":
      return { result: databases };
    case "GET d1/database/recado":
    case "GET d1/database/db-1":
      return databases[0] ? { result: databases[0] } : refusal(404, 7404);
    case "POST d1/database":
      databases.push({ ...(await request.json()), uuid: `db-${databases.length + 1}` });
      account.bound.DB = { type: "d1", id: databases.at(-1).uuid };
      return { result: databases.at(-1) };
    case "PUT workers/scripts/recado":
    case "POST workers/scripts/recado/versions":
      return storeUpload(account, request);
    case "PUT workers/scripts/recado/schedules":
      account.schedules = await request.json();
      return { result: {} };
    case "GET workers/subdomain":
      return { result: { subdomain: "example" } };
    case "GET workers/scripts/recado/subdomain":
    case "POST workers/scripts/recado/subdomain":
      return { result: { enabled: true, previews_enabled: true } };
    default:
      account.unknown.push(route);
      return refusal(404, 7003);
  }
}

/**
 * A loopback stand-in for the part of Cloudflare's API that a deploy calls, holding one empty
 * account. `faults` maps a route to the status and error code that it answers with.
 */
export async function cloudflare() {
  const account = { secrets: {}, uploads: [], databases: [], bound: {}, faults: {}, unknown: [] };
  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, "http://127.0.0.1");
    const route = `${method} ${url.pathname.replace("/accounts/account/", "")}`;
    const body = method === "GET" ? undefined : await buffer(incoming);
    const { status = 200, ...reply } = account.faults[route]
      ? refusal(...account.faults[route])
      : await answer(account, route, new Request(url, { method, headers, body }));
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: status === 200, errors: [], messages: [], ...reply }));
  });
  onTestFinished(() => server.close().closeAllConnections());
  const env = {
    CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${await listenOn(server, 0)}`,
    CLOUDFLARE_API_TOKEN: "token",
    CLOUDFLARE_ACCOUNT_ID: "account",
  };
  return Object.assign(account, { env });
}
