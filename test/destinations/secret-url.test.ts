import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { DAY, HOUR } from "../../src/lib/time.js";
import { admin, noticesAbout, tenant } from "../support/api.js";
import { advance, cron, stubOf } from "../support/clock.js";
import { dump } from "../support/d1.js";
import { mailbox } from "../support/env.js";
import { logs } from "../support/logs.js";
import { deliver, script } from "../support/scripts.js";
import { asOperatorIn } from "../support/visitor.js";
import { channel, TOKEN, URLS } from "./channels.js";
import { KINDS } from "./services.js";

/** The service and the network take turns to fail, and each quotes the URL. */
function quoting({ url }, host) {
  const { pathname, search } = new URL(url);
  const end = (pathname + search).slice(-80);
  if (host.requests.length % 2 === 0) throw new Error(`could not reach …${end}`);
  const forms = [url, encodeURIComponent(url), url.replaceAll("/", "\\/")];
  return new Response(`cannot post to ${forms.join(" ")}`, { status: 500 });
}

const storedIn = (id) =>
  runInDurableObject(stubOf(id), (_, { storage: { sql } }) =>
    sql
      .exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'")
      .toArray()
      .map(({ name }) => sql.exec(`SELECT * FROM ${name}`).toArray()),
  );

test.each(KINDS)(
  "the token in a URL of %s is sent to the service, and nowhere else",
  async (kind) => {
    const box = mailbox();
    const shop = await tenant({ profile: "loja", contact_email: "loja@example.com" });
    const { host, endpoint, path } = await channel(kind, { shop, answer: quoting });
    const event = await shop.publish();
    await advance(HOUR);
    const dispatcher = await storedIn(endpoint.id);
    await shop.post(`${path}/test`);
    await advance(5 * DAY);
    await cron();
    const edited = await shop.patch(path, { url: `${URLS[kind]}2` });

    const deliveries = await shop.deliveries();
    const pages = await asOperatorIn(shop);
    const seen = {
      created: endpoint,
      edited,
      read: await shop.get(path),
      listed: await shop.get("/v1/endpoints"),
      forOperator: await admin.get("/v1/admin/endpoints"),
      inspected: await shop.get(`${path}/inspect`),
      previewed: await shop.post(`${path}/preview`, { event_id: event.id }),
      deliveries,
      delivery: await shop.get(`/v1/deliveries/${deliveries.at(-1).id}`),
      endpointPage: await pages.html(`/endpoints/${endpoint.id}`),
      deliveryPage: await pages.html(`/deliveries/${deliveries.at(-1).id}`),
      audit: await shop.get("/v1/audit"),
      notices: await noticesAbout(shop),
      mail: box.sent,
      logs,
      tables: await dump(),
      dispatcher,
    };
    const holding = (text) =>
      Object.keys(seen).filter((place) => JSON.stringify(seen[place]).includes(text));
    expect(holding(TOKEN.slice(0, 8))).toEqual([]);

    // These show that the places hold what they should, and that both kinds of failure happened.
    expect(host.requests.filter(({ url }) => !url.includes(TOKEN))).toEqual([]);
    expect(holding(new URL(URLS[kind]).hostname)).toEqual(
      expect.arrayContaining(["read", "endpointPage", "audit", "notices", "mail", "tables"]),
    );
    for (const failure of ["cannot post to", "could not reach"])
      expect(holding(failure)).toEqual(
        expect.arrayContaining(["delivery", "deliveryPage", "tables"]),
      );
    expect(dispatcher.flat()).not.toEqual([]);
  },
);

test("a script can't find out a chat URL by seeing which of its guesses are masked", async () => {
  const { shop, path } = await channel("slack");
  const guess = new URL(URLS.slack).pathname.slice(0, 14);
  const transformation = script(`console.log("${guess}"); throw "${guess}";`);
  const preview = await shop.post(`${path}/preview`, { type: "a", data: {}, transformation });
  expect(preview).toMatchObject({ logs: [guess], error: expect.stringContaining(guess) });
  await shop.patch(path, { transformation });
  expect((await deliver(shop)).attempts[0].error_detail).toContain(guess);
});
