import { FIRST_SHARD } from "../../contract/shards.js";
import { log } from "../../lib/log.js";
import { SET_PLAN, warningAt } from "../../platform/d1/capacity.js";
import { shardNames } from "../../platform/d1/databases.js";
import { saveShardSize } from "../../platform/d1/shard-rows.js";
import type { Task } from "../../platform/task.js";
import { recordStorageNotice } from "../notices/outbox.sql.js";

/** Records the shard's size in the directory, and warns the operator when the shard is filling. */
export const watchStorage: Task = {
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
