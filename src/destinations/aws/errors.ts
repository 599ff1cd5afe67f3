import { z } from "zod";
import { parseJson } from "../../lib/json-text.js";

/** This is a failure in the service's own words. */
export interface ServiceError {
  code: string;
  message: string;
}

const JsonError = z.object({
  __type: z.string(),
  message: z.string().optional(),
  Message: z.string().optional(),
});

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function xmlText(xml: string, element: string): string | undefined {
  const content = new RegExp(`<${element}>(?:<!\\[CDATA\\[(.*?)\\]\\]>|([^<]*))`, "s");
  const [, literal, text] = content.exec(xml) ?? [];
  if (literal !== undefined) return literal;
  return text?.replace(/&(?:#(\d{1,4})|(amp|lt|gt|quot|apos));/g, (_, code, name) =>
    code ? String.fromCharCode(code) : (ENTITIES[name] as string),
  );
}

/** Reads the error in a reply's body, which S3 writes as XML and the other services as JSON. */
export function errorIn(body: string): ServiceError | null {
  const json = JsonError.safeParse(parseJson(body)).data;
  // A type may come after its namespace, as in com.amazonaws.sqs#QueueDoesNotExist.
  if (json)
    return { code: json.__type.replace(/^.*#/, ""), message: json.message ?? json.Message ?? "" };
  const code = xmlText(body, "Code");
  return code ? { code, message: xmlText(body, "Message") ?? "" } : null;
}

/** Only the first paragraph is kept, since the rest of a signature error quotes the request's headers. */
export function describeError({ code, message }: ServiceError): string {
  const [firstParagraph] = message.trim().split(/\n\s*\n/);
  return firstParagraph ? `${code}: ${firstParagraph}` : code;
}

export function isThrottling({ code }: ServiceError): boolean {
  return /Throttl|SlowDown|TooManyRequests|RequestLimitExceeded/.test(code);
}

/** SQS and EventBridge give a size over the limit the same code as any bad value, so the message tells. */
export function isAboutSize({ code, message }: ServiceError): boolean {
  return (
    /EntityTooLarge|BatchRequestTooLong/.test(code) ||
    /message must be shorter than|size of the entries .* over the limit/i.test(message)
  );
}

/** Returns whether a single event of a batch could have caused the refusal of the whole request. */
export function mayBeOfOneEvent({ code }: ServiceError): boolean {
  return /InvalidMessageContents|InvalidParameterValue|Validation(Error|Exception)/.test(code);
}
