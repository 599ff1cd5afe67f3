import type { Phrases } from "./phrasebook.js";

/** Plain words for the messages that were written for programmers. The rest read well as they are. */
export const PLAIN_ENGLISH: Phrases = {
  // Zod's messages.
  "Invalid input": "is not valid",
  "Invalid input: expected {value}": "must be {value}",
  "Invalid input: expected {type}, received {other}": "must be {*type}",
  "Invalid option: expected one of {values}": "must be one of {values}",
  "Invalid email address": "must be an email address, such as name@example.com",
  "Too small: expected string to have >=1 characters": "must not be empty",
  "Too small: expected string to have >={min} characters": "must have at least {min} characters",
  "Too big: expected string to have <={max} characters": "must have at most {max} characters",
  "Too small: expected array to have >=1 items": "choose at least one",
  "Too small: expected array to have >={min} items": "choose at least {min}",
  "Too big: expected array to have <={max} items": "choose at most {max}",
  "Too small: expected {type} to be >={min}": "must be {min} or more",
  "Too small: expected {type} to be >{min}": "must be more than {min}",
  "Too big: expected {type} to be <={max}": "must be {max} or less",
  "Too big: expected {type} to be <{max}": "must be less than {max}",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a JSON object",
  record: "a JSON object",

  // Recado's messages that name a field or a route of the API.
  "is unreachable: {cause}": "that shard doesn't answer, so choose another or try later ({cause})",
  "has no room: it holds {size} of {limit} bytes, and the tenant needs about {needed}":
    "that shard has no room for this tenant; choose another, or add one",
  "must not be before since": "must not be before the start of the period",
  "must be before until, by at most {span}": "must be before the period's end, by at most {span}",
  "Recado or HTTP sets this header; use another name": "is a reserved header; use another name",
  "is masked; send its real value": "is masked; type its real value",
  "this tenant's profile signs with HMAC only": "this account signs with HMAC only",
  "must be 1 when ordering is strict": "must be 1 under strict order",
  "{count} secrets are live already. Call finish-rotation first.":
    "{count} secrets are in use already. Finish the rotation first.",
};
