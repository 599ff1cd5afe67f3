import { FIRST_SHARD } from "../../contract/shards.js";
import { wakeDispatchers } from "../../platform/dispatchers.js";
import { atOnceIf, type Task } from "../../platform/task.js";
import { sendOwedMail } from "./mail.js";
import { RELAY_QUERIES, relayNotices } from "./relay.js";

/** Relays any notices that the dispatchers which raised them left in the outbox. */
export const relayOwedNotices: Task = {
  cost: { queries: RELAY_QUERIES, wakes: 40 },
  async step({ env, shard, left, open }) {
    const { targets, hasMore } = await relayNotices(shard, await open(FIRST_SHARD));
    await wakeDispatchers(env, targets, { left });
    return atOnceIf(hasMore);
  },
};

export const retryMail: Task = {
  cost: { queries: 2, wakes: 0 },
  step: async ({ env, shard }) => atOnceIf(await sendOwedMail(env, shard)),
};
