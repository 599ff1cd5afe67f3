import { z } from "zod";
import { Deleted, pageOf } from "../contract/common.js";
import { Delivery, RecoverInput, Recovery } from "../contract/deliveries.js";
import {
  CreatedEd25519Endpoint,
  CreatedEndpoint,
  EnableInput,
  Endpoint,
  EndpointInput,
  EndpointPatch,
  EndpointQuery,
  Inspection,
  PublicKey,
  RotateInput,
  SigningSecret,
  TestInput,
} from "../contract/endpoints.js";
import { EndpointId } from "../contract/ids.js";
import { Stats, StatsQuery } from "../contract/stats.js";
import * as endpoints from "../features/endpoints/endpoints.js";
import { finishRotation, type ReceiverKey, rotateSecret } from "../features/endpoints/secrets.js";
import { endpointStats } from "../features/monitoring/stats.js";
import { sendTest } from "../features/publishing/test-events.js";
import { recoverEndpoint } from "../features/recovery/recovery.js";
import { IdempotencyHeader, idempotencyKeyOf } from "./idempotency.js";
import { byId, READ, type Route, tenantRoute, WRITE } from "./route.js";

function secretOrPublicKey({ secret, public_key }: ReceiverKey): SigningSecret | PublicKey {
  return public_key === null ? { secret } : { public_key };
}

export const endpointRoutes: Route[] = [
  tenantRoute(
    {
      ...WRITE,
      name: "createEndpoint",
      path: "/v1/endpoints",
      summary: "Register an endpoint",
      description: "An Idempotency-Key repeats the answer, secret included, for 24 hours.",
      headers: IdempotencyHeader,
      body: EndpointInput,
      status: 201,
      result: z.union([CreatedEndpoint, CreatedEd25519Endpoint]),
    },
    async (ctx, { body, c }) => {
      const { secret, ...endpoint } = await endpoints.createEndpoint(ctx, body, {
        idempotencyKey: idempotencyKeyOf(c),
      });
      return { ...endpoint, ...secretOrPublicKey({ secret, ...endpoint }) };
    },
  ),
  tenantRoute(
    {
      ...READ,
      name: "listEndpoints",
      path: "/v1/endpoints",
      summary: "List endpoints",
      query: EndpointQuery,
      result: pageOf(Endpoint),
    },
    (ctx, { query }) => endpoints.listEndpoints(ctx, query),
  ),
  tenantRoute(
    {
      ...READ,
      name: "getEndpoint",
      path: "/v1/endpoints/{id}",
      params: byId(EndpointId),
      summary: "Read an endpoint",
      result: Endpoint,
    },
    (ctx, { params }) => endpoints.getEndpoint(ctx, params.id),
  ),
  tenantRoute(
    {
      ...WRITE,
      method: "patch",
      name: "updateEndpoint",
      path: "/v1/endpoints/{id}",
      params: byId(EndpointId),
      summary: "Edit an endpoint",
      description: "Omitted fields stay. A URL at another origin needs headers again.",
      body: EndpointPatch,
      result: Endpoint,
    },
    (ctx, { params, body }) => endpoints.patchEndpoint(ctx, params.id, body),
  ),
  tenantRoute(
    {
      ...WRITE,
      method: "delete",
      name: "deleteEndpoint",
      path: "/v1/endpoints/{id}",
      params: byId(EndpointId),
      summary: "Delete an endpoint",
      description: "Cancels what is pending. Its deliveries stay in the log.",
      result: Deleted,
    },
    (ctx, { params }) => endpoints.deleteEndpoint(ctx, params.id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "testEndpoint",
      path: "/v1/endpoints/{id}/test",
      params: byId(EndpointId),
      summary: "Send a test event",
      description: "Sent once, whatever the filter, and even while disabled. Pollers don't see it.",
      body: TestInput,
      status: 202,
      result: Delivery,
    },
    (ctx, { params, body }) => sendTest(ctx, params.id, body),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "rotateSecret",
      path: "/v1/endpoints/{id}/rotate-secret",
      params: byId(EndpointId),
      summary: "Rotate the signing secret",
      description:
        "The old secret also signs until the overlap ends. Five secrets may be live at once.",
      body: RotateInput,
      result: z.union([SigningSecret, PublicKey]),
    },
    async (ctx, { params, body }) => secretOrPublicKey(await rotateSecret(ctx, params.id, body)),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "finishRotation",
      path: "/v1/endpoints/{id}/finish-rotation",
      params: byId(EndpointId),
      summary: "Drop the retired secrets now",
      description:
        "Receivers that read only the last signature, as loja.gg's samples do, need this.",
      result: Endpoint,
    },
    (ctx, { params }) => finishRotation(ctx, params.id),
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "enableEndpoint",
      path: "/v1/endpoints/{id}/enable",
      params: byId(EndpointId),
      summary: "Enable an endpoint",
      description: "Sends its backlog now, or cancels it. Does nothing to an enabled endpoint.",
      body: EnableInput,
      result: Endpoint,
    },
    async (ctx, { params, body }) =>
      (await endpoints.enableEndpoint(ctx, params.id, body)).endpoint,
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "disableEndpoint",
      path: "/v1/endpoints/{id}/disable",
      params: byId(EndpointId),
      summary: "Disable an endpoint",
      description: "It keeps collecting pending deliveries.",
      result: Endpoint,
    },
    async (ctx, { params }) => (await endpoints.disableEndpoint(ctx, params.id)).endpoint,
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "recoverEndpoint",
      path: "/v1/endpoints/{id}/recover",
      params: byId(EndpointId),
      summary: "Queue a period's deliveries again",
      body: RecoverInput,
      status: 202,
      result: Recovery,
    },
    (ctx, { params, body }) => recoverEndpoint(ctx, params.id, body),
  ),
  tenantRoute(
    {
      ...READ,
      name: "inspectEndpoint",
      path: "/v1/endpoints/{id}/inspect",
      params: byId(EndpointId),
      summary: "See what its dispatcher is doing",
      result: Inspection,
    },
    (ctx, { params }) => endpoints.inspectEndpoint(ctx, params.id),
  ),
  tenantRoute(
    {
      ...READ,
      name: "getEndpointStats",
      path: "/v1/endpoints/{id}/stats",
      params: byId(EndpointId),
      summary: "Count attempts and response times",
      query: StatsQuery,
      result: Stats,
    },
    (ctx, { params, query }) => endpointStats(ctx, params.id, query),
  ),
];
