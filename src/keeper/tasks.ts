import { FIRST_SHARD } from "../contract/shards.js";
import { deleteExpiredSignIns } from "../features/access/sign-ins.sql.js";
import { deleteOldEntries } from "../features/audit/audit.sql.js";
import { deleteExpiredClaims } from "../features/endpoints/ids.sql.js";
import { findScrub, takeScrubStep } from "../features/erasure/scrubbing.sql.js";
import { deleteOldAnswers } from "../features/idempotency/saved-answers.sql.js";
import { deleteOldTallies } from "../features/jobs/job-counts.sql.js";
import { deleteOldJobs } from "../features/jobs/jobs.sql.js";
import { sendOwedMail } from "../features/notices/mail.js";
import { recordStorageNotice } from "../features/notices/outbox.sql.js";
import { RELAY_QUERIES, relayNotices } from "../features/notices/relay.js";
import { tidyCopies } from "../features/sharding/copying/read.sql.js";
import { discardStep, findDiscarding } from "../features/sharding/copying/transits.sql.js";
import { SYNC_QUERIES, syncTenant } from "../features/tenants/sync.js";
import { findUnsynced } from "../features/tenants/sync.sql.js";
import { log } from "../lib/log.js";
import { SET_PLAN, warningAt } from "../platform/d1/capacity.js";
import { shardNames } from "../platform/d1/databases.js";
import { saveShardSize } from "../platform/d1/shard-rows.js";
import { findTenant } from "../platform/d1/tenants.js";
import { wakeDispatchers } from "../platform/dispatchers.js";
import { AT_ONCE, atOnceIf, type Task } from "../platform/task.js";

/* The tasks that take only a few lines each. */

/** Completes a tenant's creation, change or deletion that reached only one of its two databases. */
export const settings: Task = {
  cost: { queries: 3 + SYNC_QUERIES, wakes: 0 },
  async step({ directory, shard }) {
    const id =
      (await findUnsynced(directory, shard.name)) ??
      (shard.name === FIRST_SHARD ? undefined : await findUnsynced(shard, shard.name));
    const tenant = id && (await findTenant(directory, id));
    if (!tenant || tenant.shard !== shard.name) return null;
    await syncTenant(directory, shard, tenant);
    return AT_ONCE;
  },
};

/** Tells the directory the shard's size, and the operator when it is filling. */
export const storage: Task = {
  cost: { queries: 3, wakes: 0 },
  async step({ env, directory, shard }) {
    const size = await shard.measure();
    const warning = warningAt(env, size);
    if (warning) {
      const detail = warning.isGuess ? SET_PLAN : undefined;
      const data = { shard: shard.name, size_bytes: size, limit_bytes: warning.limitBytes, detail };
      const notice = { type: "storage.filling", environment: "live", data } as const;
      if (await recordStorageNotice(shard, notice)) log("warn", notice.type, data);
    }
    if (shard.name !== FIRST_SHARD || shardNames(env).length > 1)
      await saveShardSize(directory, shard.name, size);
    return null;
  },
};

/** Relays the notices that their dispatchers didn't. */
export const notices: Task = {
  cost: { queries: RELAY_QUERIES, wakes: 40 },
  async step({ env, shard, left, open }) {
    const { targets, hasMore } = await relayNotices(shard, await open(FIRST_SHARD));
    await wakeDispatchers(env, targets, { left });
    return atOnceIf(hasMore);
  },
};

export const mail: Task = {
  cost: { queries: 2, wakes: 0 },
  step: async ({ env, shard }) => atOnceIf(await sendOwedMail(env, shard)),
};

/** Deletes what a move has left in this shard. */
export const discard: Task = {
  cost: { queries: 3, wakes: 0 },
  async step({ shard }) {
    const copy = await findDiscarding(shard);
    if (copy) await discardStep(shard, copy);
    return atOnceIf(copy !== undefined);
  },
};

export const scrub: Task = {
  cost: { queries: 4, wakes: 0 },
  async step({ shard }) {
    const found = await findScrub(shard);
    if (!found || found.dueAt > Date.now()) return null;
    await takeScrubStep(shard, found);
    return AT_ONCE;
  },
};

/** Deletes small things that have expired. */
export const tidy: Task = {
  cost: { queries: 8, wakes: 0 },
  async step({ directory, shard }) {
    const isDirectory = shard.name === FIRST_SHARD;
    if (isDirectory) await deleteExpiredSignIns(directory);
    if (isDirectory) await deleteExpiredClaims(directory);
    await deleteOldJobs(shard);
    const haveMore = [
      isDirectory && (await deleteOldEntries(directory)),
      await deleteOldEntries(shard),
      await deleteOldTallies(shard),
      await deleteOldAnswers(shard),
      await tidyCopies(shard),
    ];
    return atOnceIf(haveMore.includes(true));
  },
};
