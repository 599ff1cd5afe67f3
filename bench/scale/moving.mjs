import { setTimeout as pause } from "node:timers/promises";
import { atMost } from "../figures.mjs";
import { move, withDeployment } from "./deployment.mjs";
import { seedHistory } from "./history.mjs";
import { compareLatency, publishDuring } from "./steady-publisher.mjs";

/** Publishing starts this long before the move and ends this long after, so that no gap is open. */
const MARGIN_MS = 1000;

/** A tenant is moved out of a shard, while another tenant of that shard publishes. */
export function measureBesideMove({ sink, events }) {
  return withDeployment({}, async ({ worker, admin, newTenant }) => {
    const [moved, neighbour] = [await newTenant(sink.urls(1)), await newTenant(sink.urls(1))];
    await seedHistory(worker, moved, events);
    const { result, figures, target } = await compareLatency(worker, neighbour, () =>
      move(admin, moved, events),
    );
    return {
      figures: { events, move_seconds: result, ...figures },
      targets: { p50_beside_move_vs_alone: target },
    };
  });
}

/** The pause is the longest time in which none of the moved tenant's publishes was accepted. */
export function measurePause({ sink, events }) {
  return withDeployment({}, async ({ worker, admin, newTenant }) => {
    const tenant = await newTenant(sink.urls(1));
    await seedHistory(worker, tenant, events);
    const { result, publishes } = await publishDuring(worker, tenant, async () => {
      await pause(MARGIN_MS);
      return move(admin, tenant, events).finally(() => pause(MARGIN_MS));
    });
    const errors = publishes.flatMap(({ error }) => error ?? []);
    const unexpected = errors.find(({ status }) => status !== 503);
    if (unexpected) throw unexpected;

    const acceptedAt = publishes.filter(({ error }) => !error).map(({ answeredAt }) => answeredAt);
    const times = [publishes[0].sentAt, ...acceptedAt, publishes.at(-1).answeredAt].sort(
      (a, b) => a - b,
    );
    const longest = Math.max(...times.slice(1).map((time, index) => time - times[index]));
    return {
      figures: {
        events,
        move_seconds: result,
        accepted: acceptedAt.length,
        refused: errors.length,
      },
      targets: { pause_seconds: atMost(5, longest / 1000) },
    };
  });
}
