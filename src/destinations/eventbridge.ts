import { z } from "zod";
import { MIB } from "../contract/limits.js";
import { say } from "../contract/messages/index.js";
import type { BadField } from "../contract/problem.js";
import { utf8 } from "../lib/bytes.js";
import { parseJson } from "../lib/json-text.js";
import { aws, packCall } from "./aws/aws.js";

export const EXAMPLE_URL = "https://events.sa-east-1.amazonaws.com";

const BUS = /^(arn:aws[\w-]*:events:[\w-]+:\d{12}:event-bus\/)?[\w.-]{1,256}$/;
const LONGEST_DETAIL_TYPE = 128;

const isObjectText = (json: string): boolean => json.trimStart().startsWith("{");

/** The entries are in the order of the request's. */
const Answer = z.object({
  Entries: z.array(
    z.object({
      EventId: z.string().nullish(),
      ErrorCode: z.string().nullish(),
      ErrorMessage: z.string().nullish(),
    }),
  ),
});

export const eventbridge = aws({
  signingName: "events",
  hosts: /^events(-fips)?\.[\w-]+\.(amazonaws\.com(\.cn)?|api\.aws)$/,
  exampleUrl: EXAMPLE_URL,
  isRightUrl: ({ pathname }) => pathname === "/",
  optionNames: ["event_bus", "source"],
  // A bus that is given by its name belongs to the key's account.
  placeOf: ({ options: { event_bus: bus }, auth }) =>
    bus?.startsWith("arn:") ? bus : `${bus} ${auth?.type === "aws" && auth.access_key_id}`,
  batches: { maxEvents: 10, answersEach: true },
  capacity: {
    bytes: MIB - 1,
    overheadOf: ({ type }, { options }) => utf8(type + options.source).length,
    problemWith: ({ type }) =>
      type.length > LONGEST_DETAIL_TYPE ? say.typeTooLong(LONGEST_DETAIL_TYPE) : null,
  },

  checkOptions({ event_bus: bus, source }) {
    const bad: BadField[] = [];
    if (!bus || !BUS.test(bus))
      bad.push({ field: "options.event_bus", detail: bus ? say.badEventBus : say.required });
    if (!source || /^aws\./i.test(source))
      bad.push({ field: "options.source", detail: source ? say.sourceOfAws : say.required });
    return bad;
  },

  // A Detail must be an object, so a bare event whose data is a list goes in its envelope.
  write: ({ body, envelope }) => (isObjectText(body) ? body : envelope),
  adopt: (payload) => (isObjectText(payload) ? payload : say.detailNotObject),

  async pack(items, { url, options }) {
    const Entries = items.map(({ eventType, body }) => ({
      EventBusName: options.event_bus,
      Source: options.source,
      DetailType: eventType,
      Detail: body,
    }));
    return packCall(url, { target: "AWSEvents.PutEvents", jsonVersion: "1.1" }, { Entries });
  },

  entriesIn(body, count) {
    const entries = Answer.safeParse(parseJson(body)).data?.Entries;
    if (entries?.length !== count) return [];
    return entries.map(({ EventId, ErrorCode, ErrorMessage }) => {
      if (ErrorCode) return { code: ErrorCode, message: ErrorMessage ?? "" };
      return EventId ? { accepted: { EventId } } : undefined;
    });
  },
});
