import type { RawEvent } from "../client/index.js";
import { membersOf } from "../lib/json-text.js";
import { SECOND } from "../lib/time.js";
import { USER_AGENT } from "../platform/security/headers.js";
import { PROFILES } from "../profiles/index.js";
import { type Profile, requestBodyOf } from "../profiles/profile.js";
import { importSecret, signedHeaders } from "../profiles/signing.js";
import { CliError } from "./output.js";

export interface Destination {
  url: URL;
  secret: string;
  headerPrefix?: string;
}

export interface PolledEvent extends RawEvent {
  type: string;
  profile: Profile;
}

const BLANK = { id: "", type: "", createdAt: "", environment: "test", data: "{}" } as const;
const keysOf = (body: string): string => String(membersOf(body).map(([key]) => key));
const PROFILES_WITH_KEYS = Object.values(PROFILES).map((profile) => ({
  ...profile,
  keys: keysOf(profile.render(BLANK)),
}));

/** Finds the profile by the body's keys. Where profiles share their keys, a bare event's id decides. */
function profileOf({ id, body, bare }: RawEvent): Profile | undefined {
  const bodyKeys = keysOf(body);
  const alike = PROFILES_WITH_KEYS.filter(({ keys }) => keys === bodyKeys);
  return alike.find(({ eventIdPrefix }) => bare && id.startsWith(`${eventIdPrefix}_`)) ?? alike[0];
}

/** Adds the event's profile and its type, which is the second field of every profile's envelope. */
export function identify(event: RawEvent): PolledEvent {
  const profile = profileOf(event);
  const type = membersOf(event.body)[1]?.[1];
  if (!profile || !type)
    throw new CliError(`${event.id} is in a format that is newer than this command. Upgrade it.`);
  return { ...event, profile, type: JSON.parse(type) };
}

/** Posts an event as the dispatcher would. Returns why that failed, or null. */
export async function forward(
  to: Destination,
  { id, type, body: envelope, bare, profile }: PolledEvent,
  attempt: number,
): Promise<string | null> {
  const { scheme, policy } = profile;
  const body = requestBodyOf({ body: envelope, isBare: bare === true });
  const keys = [await importSecret(scheme, to.secret)];
  const timestamp = Math.floor(Date.now() / SECOND);
  const signed = await signedHeaders(
    { scheme, keys, prefix: to.headerPrefix ?? policy.header_prefix },
    { eventId: id, eventType: type, deliveryId: `ent_listen_${id}`, attempt, timestamp },
    body,
  );
  const request = new Request(to.url, {
    method: "POST",
    headers: { "content-type": "application/json", ...signed, "user-agent": USER_AGENT },
    body,
    redirect: "manual",
  });
  try {
    const signal = AbortSignal.timeout(policy.timeout_seconds * SECOND);
    const response = await fetch(request, { signal });
    await response.body?.cancel().catch(() => {});
    return response.ok ? null : `the server answered ${response.status}`;
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return `no answer (${cause.message || cause.code})`;
  }
}
