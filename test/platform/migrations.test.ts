import { reset } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { sql } from "drizzle-orm";
import { beforeEach, expect, test } from "vitest";
import journal from "../../migrations/meta/_journal.json";
import { Db } from "../../src/platform/d1/db.js";
import { MIGRATIONS, migrate } from "../../src/platform/d1/migrate.js";
import { rows } from "../support/d1.js";

const applied = async () =>
  (await rows("SELECT name FROM d1_migrations ORDER BY id")).map(({ name }) => name);

beforeEach(() => reset());

test("the Worker knows every migration that drizzle-kit wrote", () => {
  expect(Object.keys(MIGRATIONS)).toEqual(journal.entries.map(({ tag }) => `${tag}.sql`));
});

test("isolates that race apply each migration once", async () => {
  await Promise.all(Array.from({ length: 5 }, () => migrate(new Db(env.DB))));
  expect(await applied()).toEqual(Object.keys(MIGRATIONS));
  expect(await rows("SELECT seq, id FROM tenants")).toEqual([{ seq: 1, id: "_operator" }]);
});

test("a migration that fails leaves no trace", async () => {
  const db = new Db(env.DB);
  const broken =
    "CREATE TABLE half (a);--> statement-breakpoint\nINSERT INTO tenants (id) VALUES ('x');";
  await expect(migrate(db, { ...MIGRATIONS, "9999_broken.sql": broken })).rejects.toThrow();
  expect(await applied()).toEqual(Object.keys(MIGRATIONS));
  expect(await db.all(sql`SELECT name FROM sqlite_master WHERE name = 'half'`)).toEqual([]);
});
