import { z } from "zod";
import { CustomHeaders, RotateInput, Secret } from "../../contract/endpoints.js";
import { parse } from "../../contract/parse.js";
import { hasScope } from "../../features/access/access.js";
import { patchEndpoint } from "../../features/endpoints/endpoints.js";
import { revealHeaders, revealSecret } from "../../features/endpoints/secret-access.js";
import { rotateSecret } from "../../features/endpoints/secrets.js";
import { READ, type Route, WRITE } from "../route.js";
import { ONE_ENDPOINT, requireEndpoint } from "./endpoint-shapes.js";
import { fields } from "./fields.js";
import { appRoute, NO_CONTENT, WithStatus } from "./route.js";

/* These routes read and change an endpoint's secret and its headers. */

const SecretOut = z.object({ key: z.string() });

/** Matches the headers whose values Svix never shows again. */
const SENSITIVE =
  /^(authorization|cookie|www-authenticate|proxy-auth.*|x-auth-token|(x-|x-goog-)?api-key|x-amz-(security-token|signature))$/i;

/** Svix's clients read the new key from 2.6 on. Its spec, and some older clients, allow no body. */
function readsNewKey(userAgent = ""): boolean {
  const [major = 0, minor = 0] =
    /^svix-libs\/(\d+)\.(\d+)/.exec(userAgent)?.slice(1).map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= 6);
}

const WRITE_HEADERS = { ...WRITE, ...NO_CONTENT, path: `${ONE_ENDPOINT}/headers` };

export const credentialRoutes: Route[] = [
  appRoute(
    {
      ...WRITE,
      name: "GetSecret",
      method: "get",
      path: `${ONE_ENDPOINT}/secret`,
      summary: "Read an endpoint's secret",
      description: "Only for an application that was made here. Each read is audited.",
      result: SecretOut,
    },
    async (ctx, { param }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      return { key: await revealSecret(ctx, id) };
    },
  ),
  appRoute(
    {
      ...WRITE,
      name: "RotateSecret",
      path: `${ONE_ENDPOINT}/secret/rotate`,
      summary: "Rotate an endpoint's secret",
      description: "A client of version 2.6 or later is answered 200, with the new key.",
      body: fields({
        key: Secret.nullish(),
        gracePeriodSeconds: RotateInput.shape.overlap_seconds.unwrap().nullish(),
      }),
      status: 204,
      result: SecretOut.optional(),
    },
    async (ctx, { param, body, c }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      const input = {
        secret: body.key ?? undefined,
        overlap_seconds: body.gracePeriodSeconds ?? undefined,
      };
      const { secret } = await rotateSecret(ctx, id, parse(RotateInput, input));
      if (readsNewKey(c.req.header("user-agent"))) return new WithStatus(200, { key: secret });
    },
  ),
  appRoute(
    {
      ...READ,
      name: "GetHeaders",
      path: WRITE_HEADERS.path,
      summary: "Read an endpoint's headers",
      description:
        "Values are shown only for an application that was made here, and with webhooks:write. Other headers, and those that carry credentials, are named in sensitive. Each read of a value is audited.",
      result: z.object({
        headers: z.record(z.string(), z.string()),
        sensitive: z.array(z.string()),
      }),
    },
    async (ctx, { param, platform }) => {
      const endpoint = await requireEndpoint(ctx, param("endpoint_id"));
      const names = Object.keys(endpoint.headers);
      const mayShow = ctx.tenant.environment && hasScope(platform, "webhooks:write");
      const shown = mayShow ? names.filter((name) => !SENSITIVE.test(name)) : [];
      return {
        headers: shown.length > 0 ? await revealHeaders(ctx, endpoint.id, shown) : {},
        sensitive: names.filter((name) => !shown.includes(name)),
      };
    },
  ),
  appRoute(
    {
      ...WRITE_HEADERS,
      name: "PutHeaders",
      method: "put",
      summary: "Replace an endpoint's headers",
      body: fields({ headers: CustomHeaders }),
    },
    async (ctx, { param, body }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      await patchEndpoint(ctx, id, { headers: body.headers });
    },
  ),
  appRoute(
    {
      ...WRITE_HEADERS,
      name: "PatchHeaders",
      method: "patch",
      summary: "Set or remove some of an endpoint's headers",
      body: fields({
        headers: z.record(z.string(), z.string().nullable()).describe("Null removes one."),
        deleteHeaders: z.array(z.string()).nullish(),
      }),
    },
    async (ctx, { param, body }) => {
      const { id } = await requireEndpoint(ctx, param("endpoint_id"));
      const named = [...Object.keys(body.headers), ...(body.deleteHeaders ?? [])];
      const replaced = named.map((name) => name.toLowerCase());
      const given = Object.entries(body.headers).filter(([, value]) => value !== null);
      await patchEndpoint(ctx, id, ({ headers: stored }) => {
        const kept = Object.entries(stored).filter(
          ([name]) => !replaced.includes(name.toLowerCase()),
        );
        return parse(z.object({ headers: CustomHeaders }), {
          headers: Object.fromEntries([...kept, ...given]),
        });
      });
    },
  ),
];
