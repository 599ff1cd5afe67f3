/*
 * Every database has every table, whichever of them it uses.
 *
 * Times are Unix milliseconds. D1 bills each index entry as a written row, so think twice before
 * adding an index to events or deliveries. There are no foreign keys: erasure and retention
 * delete in bounded steps, which a cascade would not.
 *
 * Drizzle can't declare WITHOUT ROWID, so the migration adds it to deliveries and attempt_stats.
 */

export * from "./audit.js";
export * from "./directory.js";
export * from "./keeper.js";
export * from "./shard.js";
