import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { startSink, WEBHOOKS } from "../sink.mjs";
import { inTurns } from "../turns.mjs";
import { besidePlain, speedOf } from "./speed.mjs";

const auth = { type: "aws", access_key_id: "AKIA", secret_access_key: "key", region: "sa-east-1" };

const attributesOf = ({ MessageAttributes }) =>
  Object.fromEntries(
    Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]),
  );

/** This stand-in answers as SQS does and stores nothing, so that the figures are Recado's and not an emulator's. */
const SQS = {
  read(_, chunks) {
    const { Entries, ...message } = JSON.parse(Buffer.concat(chunks));
    const Successful = Entries?.map(({ Id }) => ({ Id, MessageId: randomUUID() }));
    return {
      events: (Entries ?? [message]).map(attributesOf),
      answer: JSON.stringify(Entries ? { Successful, Failed: [] } : { MessageId: randomUUID() }),
    };
  },
  // Only the tests check AWS's signature. Each message's own is checked here.
  verify(body, headers) {
    assert.match(headers.authorization, /^AWS4-HMAC-SHA256 /);
    const call = JSON.parse(body);
    for (const message of call.Entries ?? [call])
      WEBHOOKS.verify(message.MessageBody, attributesOf(message));
  },
};

/** Reports the speed of one SQS endpoint, alone and in batches of ten, beside that of a plain one. */
export async function measureSqs({ sink, scale }) {
  const queue = await startSink(SQS);
  const contenders = {
    plain: { receiver: sink },
    sqs: { receiver: queue, settings: { kind: "sqs", auth } },
    sqs_batches: { receiver: queue, settings: { kind: "sqs", auth, batch: { max_events: 10 } } },
  };
  const rounds = await inTurns(contenders, ({ receiver, settings }) =>
    speedOf(receiver, scale, settings),
  ).finally(queue.stop);
  return { figures: besidePlain(rounds) };
}
