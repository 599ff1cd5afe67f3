import type { Child, FC } from "hono/jsx";
import type { Attempt } from "../../contract/deliveries.js";
import type { Endpoint } from "../../contract/endpoints.js";
import { DESTINATIONS, reshapesEvents } from "../../destinations/index.js";
import type { LoggedDelivery } from "../../features/history/delivery-log.js";
import { getDeliveryBody } from "../../features/history/polling.js";
import { type PreviewResult, previewRequest } from "../../features/rendering/preview.js";
import { rulesOf } from "../../profiles/index.js";
import { madeRequest } from "../components/attempts.js";
import { ChatMessage, messageText } from "../components/chat-message.js";
import { Live } from "../components/live.js";
import { Card } from "../components/parts.js";
import { BodyText, RequestBody, StoredEvent } from "../components/request-body.js";
import { KINDS } from "../kinds/index.js";
import { explain, problemOf, sentenceOf } from "../problems.js";
import { useUi } from "../ui.js";
import { holdsLiveVersion, type Visit } from "../visit.js";

/* A request isn't stored. So where a script or a chat message shaped one, it is made again to be shown. */

/** Says what can be known of a delivery's request. */
type Shaping =
  /** The request is the stored event. */
  | "none"
  /** The endpoint's present settings made the request, or will make it. */
  | "sent"
  | "planned"
  /** The request can't be made again, because of what became of the endpoint. */
  | "changed"
  | "deleted"
  /** The log has no request, and none is to come. */
  | "unsent";

function lastRequestOf({ attempts }: LoggedDelivery): Attempt | undefined {
  return attempts.findLast(madeRequest);
}

function shapingOf(delivery: LoggedDelivery, endpoint?: Endpoint): Shaping {
  const request = lastRequestOf(delivery);
  if (request) {
    if (request.render_version === undefined) return "none";
    if (!endpoint) return "deleted";
    return request.render_version === endpoint.render_version ? "sent" : "changed";
  }
  if (!endpoint || delivery.skipped) return "unsent";
  if (delivery.status === "pending") return reshapesEvents(endpoint) ? "planned" : "none";
  return delivery.attempt_count > 0 || reshapesEvents(endpoint) ? "unsent" : "none";
}

/** A delivery that has ended goes by its last request, since the endpoint may have been edited since. */
function goesInBatch(delivery: LoggedDelivery, endpoint?: Endpoint): boolean {
  // An event that stays a message of its own is written the same in a batch as alone.
  if (endpoint && DESTINATIONS[endpoint.kind].batches?.answersEach) return false;
  const request = lastRequestOf(delivery);
  if (request && delivery.status !== "pending") return request.batch_id !== undefined;
  return Boolean(endpoint?.batch);
}

interface RemadeProps {
  shaping: "sent" | "planned";
  endpoint: Endpoint;
  /** This is true if the endpoint had another URL at the time. */
  hasMoved: boolean;
  preview: PreviewResult;
}

const Remade: FC<RemadeProps> = ({ shaping, endpoint, hasMoved, preview }) => {
  const ui = useUi();
  const words = ui.t.shaping;
  const { method, url, error } = preview;
  const { showsItem } = KINDS[endpoint.kind];
  const body = showsItem ? preview.item : preview.body;
  const notes = (
    <small>
      {words.notes[shaping]} {endpoint.transformation?.enabled && words.mayDiffer[shaping]}{" "}
      {body !== null && endpoint.batch && !showsItem && words.alone}
    </small>
  );
  if (body === null) {
    return (
      <>
        <p>{error ? `${words.failsNow} ${sentenceOf(ui, error)}` : words.skipsNow}</p>
        {notes}
      </>
    );
  }
  const text = messageText(endpoint.kind, body);
  const json = <BodyText id="remade-body" body={body} />;
  return (
    <>
      {text ? (
        <ChatMessage text={text} json={json} />
      ) : (
        <>
          {!hasMoved && !showsItem && <code>{`${method} ${url}`}</code>}
          {json}
        </>
      )}
      {notes}
    </>
  );
};

/** A request that can't be made now, as over the limit on previews, must not cost the rest of the page. */
async function remake(
  c: Visit,
  delivery: LoggedDelivery,
  endpoint: Endpoint,
  shaping: RemadeProps["shaping"],
): Promise<Child> {
  const { account, ui } = c.var;
  const words = ui.t.shaping;
  const script = endpoint.transformation;
  if (script?.enabled && !rulesOf(account.tenant).policy.transformations)
    return <p>{words.forbidden}</p>;
  // A script can write a variable in a form that no mask finds, and only a writer may preview.
  if (ui.role === "reader" && script?.enabled && Object.keys(script.variables).length > 0)
    return <p>{words.notForReader}</p>;
  try {
    const preview = await previewRequest(account, endpoint.id, { deliveryId: delivery.id });
    const hasMoved = lastRequestOf(delivery)?.url !== undefined;
    return <Remade {...{ shaping, endpoint, hasMoved, preview }} />;
  } catch (error) {
    return (
      <p>
        {words.unavailable} {explain(ui, problemOf(c, error))}{" "}
        <a href={ui.here.pathname + ui.here.search}>{ui.t.nav.reload}</a>
      </p>
    );
  }
}

/** Returns the `Live` part that says what a delivery was turned into, or nothing if the page has it already. */
async function shapedPart(
  c: Visit,
  shaping: Shaping,
  delivery: LoggedDelivery,
  endpoint?: Endpoint,
): Promise<Child> {
  const words = c.var.ui.t.shaping;
  const version = `${shaping}-${endpoint?.render_version}`;
  if (holdsLiveVersion(c, "shaped", version)) return null;
  const content =
    shaping === "changed" || shaping === "deleted" ? (
      <p>{words[shaping]}</p>
    ) : (
      endpoint &&
      (shaping === "sent" || shaping === "planned") &&
      (await remake(c, delivery, endpoint, shaping))
    );
  return (
    <Live id="shaped" version={version}>
      {content && (
        <Card title={shaping === "planned" ? words.plannedTitle : words.title}>{content}</Card>
      )}
    </Live>
  );
}

/** Returns the parts of a delivery's page that show its request and its event. */
export async function bodyParts(
  c: Visit,
  delivery: LoggedDelivery,
  endpoint?: Endpoint,
): Promise<Child> {
  // A withdrawn event has neither, and a page that is open when that happens loses both.
  const shaping = delivery.withdrawn ? "none" : shapingOf(delivery, endpoint);
  const isBatchItem = goesInBatch(delivery, endpoint);
  const [body, shaped] = await Promise.all([
    delivery.withdrawn ? null : getDeliveryBody(c.var.account, delivery.id, { isBatchItem }),
    shapedPart(c, shaping, delivery, endpoint),
  ]);
  const words = c.var.ui.t.shaping;
  const isNowReshaped = endpoint && reshapesEvents(endpoint);
  // A request may be on its way, or be among the older attempts that the log has dropped.
  const isLogComplete = !delivery.isInFlight && delivery.attempts.length === delivery.attempt_count;
  const isUnsent = shaping === "unsent" && isLogComplete;
  return (
    <>
      {shaped}
      {shaping === "none" ? (
        <RequestBody
          {...{ body, isBatchItem }}
          note={isNowReshaped ? words.scriptSince : undefined}
        />
      ) : (
        <StoredEvent body={body} note={isUnsent ? words.unsent : words.asPublished} />
      )}
    </>
  );
}
