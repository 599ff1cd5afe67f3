import { watched } from "./clock.js";
import { receiver } from "./network.js";

/* These stand in for AWS's services, in the forms that their docs give. test/services has the real servers. */

export const AWS_KEY = {
  type: "aws",
  access_key_id: "AKIAIOSFODNN7EXAMPLE",
  secret_access_key: "a-secret/of+AWS-that-nothing-may-show",
  region: "sa-east-1",
};

export const jsonError = (status, __type, message, headers) =>
  Response.json({ __type, message }, { status, headers });

export const xmlError = (status, code, message, more = "") =>
  new Response(
    `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code><Message>${message}</Message>${more}</Error>`,
    { status },
  );

/**
 * `bodiesIn` gives the events of a request. `answer` takes them all, but for those to which `refuse` gives a
 * code and a message. `error` refuses a whole request.
 */
export const AWS = {
  sqs: {
    path: "/123456789012/orders",
    bodiesIn({ body }) {
      const input = JSON.parse(body);
      return (input.Entries ?? [input]).map((entry) => entry.MessageBody);
    },
    answer({ body }, refuse) {
      const { Entries, MessageBody } = JSON.parse(body);
      if (!Entries) {
        const refusal = refuse(MessageBody);
        return refusal ? AWS.sqs.error(400, ...refusal) : Response.json({ MessageId: "message-0" });
      }
      const lists = { Successful: [], Failed: [] };
      // SQS promises no order in these lists.
      for (const { Id, MessageBody } of Entries.toReversed()) {
        const [Code, Message] = refuse(MessageBody) || [];
        if (Code) lists.Failed.push({ Id, Code, Message, SenderFault: true });
        else
          lists.Successful.push({
            Id,
            MessageId: `message-${Id}`,
            MD5OfMessageBody: "0".repeat(128),
          });
      }
      return Response.json(lists);
    },
    error: (status, code, message) => jsonError(status, `com.amazonaws.sqs#${code}`, message),
  },
  eventbridge: {
    path: "/",
    options: { event_bus: "orders", source: "com.example.shop" },
    bodiesIn: ({ body }) => JSON.parse(body).Entries.map((entry) => entry.Detail),
    answer({ body }, refuse) {
      const Entries = JSON.parse(body).Entries.map(({ Detail }, index) => {
        const [ErrorCode, ErrorMessage] = refuse(Detail) || [];
        return ErrorCode ? { ErrorCode, ErrorMessage } : { EventId: `event-${index}` };
      });
      const FailedEntryCount = Entries.filter((entry) => entry.ErrorCode).length;
      return Response.json({ FailedEntryCount, Entries });
    },
    error: jsonError,
  },
  s3: {
    path: "/orders/webhooks/",
    bodiesIn: ({ body }) => body.split("\n").slice(0, -1),
    answer: () => 200,
    error: xmlError,
  },
};
/** These share the tests in test/destinations, which count on batches. */
export const AWS_KINDS = ["sqs", "eventbridge", "s3"];

/** A service of this kind, and the settings of an endpoint for it. Tests replace `refuse` or `answer`. */
export function awsService(kind) {
  const { path, options, answer, bodiesIn } = AWS[kind];
  const host = receiver((request) => answer(request, host.refuse));
  host.refuse = () => null;
  host.url = `https://${host.hostname}${path}`;
  /** Lists each request's events, as texts and as ids. */
  host.bodies = () => host.requests.map(bodiesIn);
  host.batches = () => host.bodies().map((bodies) => bodies.map((body) => JSON.parse(body).id));
  return { host, settings: { kind, url: host.url, options, auth: AWS_KEY } };
}

export async function awsEndpoint(shop, kind, more) {
  const { host, settings } = awsService(kind);
  const created = await shop.post("/v1/endpoints", { ...settings, ...more });
  watched.add(created.id);
  return { ...created, host, path: `/v1/endpoints/${created.id}` };
}
