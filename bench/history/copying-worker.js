// The real bundle, with a route that copies a segment by the functions that the keeper writes one with.
import { sql } from "drizzle-orm";
import { idPrefixAt } from "../../dist/contract/ids.js";
import { contentOf, createObject, openSegment } from "../../dist/features/archive/bucket.js";
import { newSegmentId } from "../../dist/features/archive/segment.js";
import {
  insertPending,
  markWhole,
  SEGMENT_COLUMNS,
} from "../../dist/features/archive/segments.sql.js";
import { iso } from "../../dist/lib/time.js";
import { Db } from "../../dist/platform/d1/db.js";
import recado from "./index.js";

export { EndpointDispatcher, ShardKeeper } from "./index.js";

let model;

/** The oldest segment is a full one. */
async function readModel(env, shard) {
  const [segment] = await shard.all(
    sql`SELECT ${SEGMENT_COLUMNS} FROM segments ORDER BY id LIMIT 1`,
  );
  return { segment, lines: await Array.fromAsync((await openSegment(env, segment)).lines) };
}

const idAt = (id, time) => idPrefixAt(id.slice(0, 3), time) + id.slice(16);

function copyOf(line, time, reference) {
  const [id, created_at] = [idAt(line.id, time), iso(time)];
  const deliveries = line.deliveries.map((delivery) => ({
    ...delivery,
    id: idAt(delivery.id, time),
    event_id: id,
    reference,
    created_at,
  }));
  return { ...line, id, reference, created_at, deliveries };
}

/** Adds one segment of at most `left` events, after the archive's `made`. Returns how many it has. */
async function addSegment(env, { shardName, made, left, apartMs, firstReference }) {
  const shard = new Db(env[shardName]);
  model ??= await readModel(env, shard);
  const timeOf = (index) => model.segment.firstTime + (made + index) * apartMs;
  const lines = model.lines
    .slice(0, left)
    .map((line, index) => copyOf(line, timeOf(index), String(firstReference + made + index)));
  const [firstTime, lastTime] = [timeOf(0), timeOf(lines.length - 1)];
  const id = newSegmentId({ receivedAt: lastTime, seq: made + lines.length });
  const segment = { ...model.segment, id, firstTime, lastTime, lines: lines.length };
  const content = await contentOf(lines);
  await createObject(env, segment, content);
  await shard.batch([insertPending(segment), markWhole(segment, content)]);
  return lines.length;
}

export default {
  scheduled: recado.scheduled,
  async fetch(request, env, ctx) {
    if (!request.url.endsWith("/segments")) return recado.fetch(request, env, ctx);
    return Response.json(await addSegment(env, await request.json()));
  },
};
