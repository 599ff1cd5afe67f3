import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { listShards, moveTenant } from "../../features/sharding/moves.js";
import type { TenantDetails } from "../../features/tenants/details.js";
import { hasSeveralShards } from "../../platform/shards.js";
import { Choices } from "../components/fields.js";
import { FormPage } from "../components/layout.js";
import { field } from "../forms/read.js";
import { done, type FormResult } from "../forms/submit.js";
import { refuseField } from "../problems.js";
import { ADMIN_PATH } from "../ui.js";
import type { PageEnv, Visit } from "../visit.js";
import { nameAndId, TenantStamp, tenantFormPages, tenantPath } from "./tenant-parts.js";

async function movePage(c: Visit, tenant: TenantDetails): Promise<Child> {
  const { t, format } = c.var.ui;
  const path = tenantPath(tenant.id);
  const choices = (await listShards(c.var.rt))
    .filter(({ name }) => name !== tenant.shard)
    .map(({ name, status, size_bytes: size, limit_bytes: limit }) => ({
      value: name,
      note:
        status === "unreachable"
          ? t.overview.unreachable
          : t.overview.size(format.bytes(size), format.bytes(limit)),
    }));
  return (
    <FormPage
      title={t.move.title}
      subtitle={nameAndId(tenant)}
      to={`${path}/move`}
      submit={t.move.submit}
      cancel={path}
    >
      <TenantStamp tenant={tenant} />
      <p>{t.move.intro(tenant.shard)}</p>
      <Choices name="shard" type="radio" legend={t.move.to} choices={choices} />
    </FormPage>
  );
}

function readShard(c: Visit): string {
  const shard = field(c, "shard");
  if (!shard) throw refuseField("shard", c.var.ui.t.move.choose);
  return shard;
}

async function startMove(c: Visit, tenant: TenantDetails, shard: string): Promise<FormResult> {
  const words = c.var.ui.t.move;
  const job = await moveTenant(c.var.rt, tenant.id, shard);
  return done(`${ADMIN_PATH}/jobs/${job.id}`, words.started(nameAndId(tenant), shard));
}

export const tenantMovePages = new Hono<PageEnv>()
  .use("/:id/move", async (c, next) =>
    hasSeveralShards(c.var.rt) ? next() : c.redirect(tenantPath(c.req.param("id")), 303),
  )
  .route("/", tenantFormPages("/:id/move", { page: movePage, read: readShard, act: startMove }));
