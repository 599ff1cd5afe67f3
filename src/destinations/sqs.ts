import { z } from "zod";
import { MIB } from "../contract/limits.js";
import { parseJson } from "../lib/json-text.js";
import { aws, packCall } from "./aws/aws.js";
import type { Item, Packing } from "./destination.js";

export const EXAMPLE_URL = "https://sqs.sa-east-1.amazonaws.com/123456789012/orders";

/** SQS counts a message's attributes. This covers the longest id and type, with five signatures. */
const ATTRIBUTE_BYTES = 2048;

/** SQS refuses these two characters. JSON has them only within strings, where an escape means the same. */
const escaped = (json: string): string =>
  json.replace(/[\uFFFE\uFFFF]/g, (one) => `\\u${one.charCodeAt(0).toString(16)}`);

async function messageOf(item: Item, { endpointId, url, sign }: Packing): Promise<object> {
  const attributes = { id: item.eventId, type: item.eventType, ...(await sign(item, item.body)) };
  const typed = Object.entries(attributes).map(([name, StringValue]) => [
    name,
    { DataType: "String", StringValue },
  ]);
  // The queue drops a retry of a message that it already has, and takes a resend.
  const fifo = /\.fifo\/?$/.test(url.pathname) && {
    MessageGroupId: endpointId,
    MessageDeduplicationId: `${item.deliveryId}.${item.revision}`,
  };
  return { MessageBody: item.body, MessageAttributes: Object.fromEntries(typed), ...fifo };
}

const Answer = z.object({
  MessageId: z.string().optional(),
  Successful: z.array(z.object({ Id: z.string(), MessageId: z.string() })).nullish(),
  Failed: z
    .array(z.object({ Id: z.string(), Code: z.string(), Message: z.string().nullish() }))
    .nullish(),
});

export const sqs = aws({
  signingName: "sqs",
  hosts: /^(sqs(-fips)?\.[\w-]+|([\w-]+\.)?queue)\.(amazonaws\.com(\.cn)?|api\.aws)$/,
  exampleUrl: EXAMPLE_URL,
  isRightUrl: ({ pathname }) => /\/[\w-]+\/[\w-]+(\.fifo)?\/?$/.test(pathname),
  optionNames: [],
  batches: { maxEvents: 10, answersEach: true },
  capacity: { bytes: MIB, overheadOf: () => ATTRIBUTE_BYTES },
  write: ({ body }) => escaped(body),
  adopt: escaped,

  async pack(items, packing) {
    const { url, batchId } = packing;
    const QueueUrl = url.href.replace(/\/$/, "");
    const messages = await Promise.all(items.map((item) => messageOf(item, packing)));
    const Entries = messages.map((message, index) => ({ Id: String(index), ...message }));
    const target = batchId ? "AmazonSQS.SendMessageBatch" : "AmazonSQS.SendMessage";
    const input = batchId ? { QueueUrl, Entries } : { QueueUrl, ...messages[0] };
    return packCall(url, { target, jsonVersion: "1.0" }, input);
  },

  entriesIn(body, count) {
    const { MessageId, Successful, Failed } = Answer.safeParse(parseJson(body)).data ?? {};
    if (MessageId) return [{ accepted: { MessageId } }];
    return Array.from({ length: count }, (_, index) => {
      const isIt = ({ Id }: { Id: string }): boolean => Id === String(index);
      const [sent, failed] = [Successful?.find(isIt), Failed?.find(isIt)];
      if (failed) return { code: failed.Code, message: failed.Message ?? "" };
      return sent && { accepted: { MessageId: sent.MessageId } };
    });
  },
});
