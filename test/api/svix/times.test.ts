import { expect, test, vi } from "vitest";
import { application, expectInvalid } from "../../support/svix.js";

/** An application with one message a second before 14:02 UTC, and one a second after. */
async function around() {
  const app = await application();
  const day = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10);
  vi.setSystemTime(new Date(`${day}T14:01:59Z`));
  const earlier = await app.publish();
  vi.setSystemTime(new Date(`${day}T14:02:01Z`));
  return { app, day, earlier, later: await app.publish() };
}

test("a time without seconds or without a zone is read, the second as UTC", async () => {
  const { app, day, earlier, later } = await around();
  const times = [
    "14:02Z",
    "14:02",
    "14:02:00",
    "14:02:00.000000",
    "11:02-03:00",
    "16:02+02:00",
    "16:02%2B02:00",
  ];
  for (const time of times) {
    const ids = async (bound) =>
      (await app.list(`/msg?${bound}=${day}T${time}`)).map(({ id }) => id);
    expect([await ids("before"), await ids("after")], time).toEqual([[earlier.id], [later.id]]);
  }
});

test("so is one in a recovery's body, and in the period of an endpoint's figures", async () => {
  const { app, day } = await around();
  const { path } = await app.endpoint();
  for (const since of [`${day}T14:02Z`, `${day}T14:02:00`]) {
    expect((await app.api.call("POST", `${path}/recover`, { since })).status).toBe(202);
    expect((await app.api.call("GET", `${path}/stats?since=${since}`)).status).toBe(200);
  }
});

test("what is no time is still refused by name", async () => {
  const app = await application();
  for (const time of ["2026-08-15", "2026-08-15T14", "2026-08-15T25:02Z", "yesterday"])
    expectInvalid(
      await app.api.call("GET", `${app.path}/msg?after=${time}`),
      "query.after",
      "ISO 8601",
    );
});
