import { EndpointInput, EndpointPatch } from "../../../contract/endpoints.js";
import { EndpointKind } from "../../../contract/kinds.js";
import { parse } from "../../../contract/parse.js";
import { initialInFlight } from "../../../features/endpoints/in-flight.js";
import { chooseSecret } from "../../../features/endpoints/secrets.js";
import type { EndpointDetails } from "../../../features/history/situations.js";
import { changedFields, field, gather, type Values } from "../../forms/read.js";
import type { Visit } from "../../visit.js";
import { typedAuthValue } from "./auth.js";
import { typedBatchValue } from "./batch.js";
import { checkDraft, type Draft } from "./checks.js";
import { optionsOnForm } from "./options.js";
import { READERS, readPatterns, type Setting, type Subject, valuesOf } from "./values.js";
import { confirmWarnings } from "./warnings.js";

/* These functions check the form as saving would, but find every error where saving stops at one. */

/** Returns the kind of the endpoint being added. */
export function chosenKind(c: Visit): EndpointKind {
  return EndpointKind.safeParse(c.req.query("kind")).data ?? "http";
}

/** Adds each of these settings to the draft, and then refuses those that aren't valid by themselves. */
async function readInto(c: Visit, names: Setting[], draft: Draft): Promise<EndpointPatch> {
  const { valid, typed } = draft;
  const read = async (name: Setting): Promise<void> => {
    typed[name] = await READERS[name](c, draft);
    Object.assign(valid, parse(EndpointPatch, { [name]: typed[name] }));
  };
  await gather(c, Object.fromEntries(names.map((name) => [name, () => read(name)])));
  return valid;
}

async function readSettings(c: Visit, names: Setting[], subject: Subject): Promise<EndpointPatch> {
  // Naming the stored headers makes a move to another server say which of them to type again.
  const keepsHeaders = names.includes("url") && !names.includes("headers");
  const valid = keepsHeaders ? { headers: subject.endpoint?.headers } : {};
  const draft = { ...subject, valid, typed: {} };
  await gather(c, { each: () => readInto(c, names, draft), together: () => checkDraft(c, draft) });
  return valid;
}

const SigningInput = EndpointInput.pick({ secret: true, signing: true });

async function readSigning(c: Visit): Promise<Pick<EndpointInput, "secret" | "signing">> {
  // HMAC is only what the form starts on, so an imported Ed25519 key overrules it.
  const signing = field(c, "signing") === "hmac" ? undefined : field(c, "signing");
  const input = parse(SigningInput, { secret: field(c, "secret"), signing });
  await chooseSecret(c.var.account, input);
  return input;
}

/** An untouched `max_in_flight` is left out, so that the endpoint starts with one that suits its order. */
function settingsOfNew(c: Visit): Setting[] {
  const initial = String(initialInFlight(c.var.account.tenant));
  const isUntouched = (field(c, "max_in_flight") ?? initial) === initial;
  return (Object.keys(READERS) as Setting[]).filter(
    (name) => name !== "max_in_flight" || !isUntouched,
  );
}

export async function readNewEndpoint(c: Visit): Promise<EndpointInput> {
  const { settings, signing } = await gather(c, {
    settings: () => readSettings(c, settingsOfNew(c), { kind: chosenKind(c) }),
    signing: () => readSigning(c),
  });
  const input = parse(EndpointInput, { kind: chosenKind(c), ...settings, ...signing });
  await confirmWarnings(c, input);
  return input;
}

/** Returns only the settings that the reader changed, among those that the form has `shown`. */
export async function readChanges(
  c: Visit,
  endpoint: EndpointDetails,
  shown: Values = valuesOf(endpoint),
): Promise<EndpointPatch> {
  const { kind } = endpoint;
  const combined = {
    event_types: readPatterns(c),
    batch: typedBatchValue(c),
    auth: typedAuthValue(c, kind, endpoint.auth),
  };
  const changed = changedFields(c, shown, combined);
  const options: string[] = optionsOnForm(kind);
  const names = new Set([...changed].map((name) => (options.includes(name) ? "options" : name)));
  const patch = await readSettings(c, [...names] as Setting[], { kind, endpoint, changed });
  await confirmWarnings(c, patch, endpoint);
  return patch;
}

/** Reads the settings that decide which events an endpoint gets. */
export function readSubscription(c: Visit, kind: EndpointKind): Promise<EndpointPatch> {
  return readInto(c, ["event_types", "channels", "filter"], { kind, valid: {}, typed: {} });
}
