import { readFileSync } from "node:fs";
import { startBundle } from "../scale/bundle.mjs";

/** The bundle inside counted-worker.js. */
export async function startCounted(options) {
  const entry = readFileSync(new URL("counted-worker.js", import.meta.url), "utf8");
  const worker = await startBundle({ ...options, entry });
  const takeCounts = async () => (await fetch(`${worker.url}/counts`, { method: "POST" })).json();
  return {
    ...worker,
    /** Returns all that was asked of D1 and R2 while `work` ran. */
    async count(work) {
      await takeCounts();
      await work();
      return takeCounts();
    },
  };
}
