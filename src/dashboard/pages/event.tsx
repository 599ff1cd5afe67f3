import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Page as PageOf } from "../../contract/common.js";
import { type Delivery, DeliveryQuery } from "../../contract/deliveries.js";
import { EventId } from "../../contract/ids.js";
import { parse } from "../../contract/parse.js";
import { notFound } from "../../contract/problem.js";
import { iso } from "../../lib/time.js";
import { listDeliveries } from "../../operations/deliveries.js";
import { getRequestBody } from "../../operations/events.js";
import { type EventRecord, findEvents } from "../../operations/history.js";
import { DeliveryTable } from "../components/delivery-table.js";
import { Page } from "../components/layout.js";
import { Live } from "../components/live.js";
import { Card, Facts, Pager, Time } from "../components/parts.js";
import { RequestBody } from "../components/request-body.js";
import { paceFor } from "../delivery-story.js";
import { field } from "../forms/read.js";
import { useUi } from "../ui.js";
import { type PageEnv, render } from "../visit.js";

interface EventPageProps {
  event: EventRecord;
  deliveries: PageOf<Delivery>;
  body: string | null;
}

const EventPage: FC<EventPageProps> = ({ event, deliveries, body }) => {
  const { t } = useUi();
  const words = t.eventPage;
  const channels: string[] = JSON.parse(event.channels ?? "[]");
  return (
    <Page title={event.type} subtitle={t.deliveries.event} refresh={paceFor(deliveries.data)}>
      <Live id="deliveries" class="stack">
        {body === null && <p class="notice plain">{t.delivery.withdrawn}</p>}
        <Card title={t.nav.deliveries}>
          {deliveries.data.length > 0 ? (
            <DeliveryTable deliveries={deliveries.data} ofOneEvent />
          ) : (
            <p class="muted">{words.untaken}</p>
          )}
        </Card>
        <Pager page={deliveries} />
      </Live>
      <div class="columns">
        <RequestBody body={body} />
        <Live id="facts" class="card">
          <Facts
            facts={[
              [words.type, <code>{event.type}</code>],
              [t.deliveries.reference, event.reference],
              [words.channels, channels.join(", ")],
              [words.published, <Time at={iso(event.receivedAt)} />],
              [t.delivery.eventId, <code>{event.id}</code>],
            ]}
          />
        </Live>
      </div>
    </Page>
  );
};

export const eventPages = new Hono<PageEnv>().get("/:id", async (c) => {
  const { account } = c.var;
  const [event] = await findEvents(account, [parse(EventId, c.req.param("id"))]);
  if (!event) throw notFound("event");
  const query = { event_id: event.id, starting_after: field(c, "starting_after") };
  const [deliveries, body] = await Promise.all([
    listDeliveries(account, parse(DeliveryQuery, query)),
    event.isWithdrawn ? null : getRequestBody(account, event.id),
  ]);
  return render(c, <EventPage {...{ event, deliveries, body }} />);
});
