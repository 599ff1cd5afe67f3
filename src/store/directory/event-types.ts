import { eq } from "drizzle-orm";
import type { EventType } from "../../contract/event-types.js";
import type { Directory } from "../databases.js";
import { eventTypes } from "../schema.js";

export function listEventTypes(directory: Directory): Promise<EventType[]> {
  const { name, description, example } = eventTypes;
  return directory.orm.select({ name, description, example }).from(eventTypes);
}

export async function putEventType(directory: Directory, type: EventType): Promise<void> {
  await directory.orm
    .insert(eventTypes)
    .values(type)
    .onConflictDoUpdate({ target: eventTypes.name, set: type });
}

export async function deleteEventType(directory: Directory, name: string): Promise<boolean> {
  const deleted = await directory.orm
    .delete(eventTypes)
    .where(eq(eventTypes.name, name))
    .returning();
  return deleted.length > 0;
}
