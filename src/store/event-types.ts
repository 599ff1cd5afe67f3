import { eq } from "drizzle-orm";
import type { EventType } from "../contract/events.js";
import type { Db } from "./db.js";
import { eventTypes } from "./schema.js";

export function listEventTypes(db: Db): Promise<EventType[]> {
  return db.orm.select().from(eventTypes);
}

export async function putEventType(db: Db, type: EventType): Promise<void> {
  await db.orm
    .insert(eventTypes)
    .values(type)
    .onConflictDoUpdate({ target: eventTypes.name, set: type });
}

export async function deleteEventType(db: Db, name: string): Promise<boolean> {
  const deleted = await db.orm.delete(eventTypes).where(eq(eventTypes.name, name)).returning();
  return deleted.length > 0;
}
