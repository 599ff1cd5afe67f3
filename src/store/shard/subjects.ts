import { sql } from "drizzle-orm";
import type { AuditEntry } from "../../contract/audit.js";
import type { Shard } from "../databases.js";
import { jsonTable } from "../db.js";
import { NOT_DELETED } from "./endpoint-states.js";

/** An audit entry or a notice, either of which can outlive the thing that it names. */
export type Mention = Pick<AuditEntry, "id" | "target_id" | "tenant_id" | "environment">;

export interface Subject {
  mentionId: string;
  kind: "endpoints" | "deliveries" | "events";
  /** An endpoint's URL, or else the event's type. */
  name: string;
}

/** The endpoints, deliveries and events that are mentioned, and that this shard still has. */
export function findSubjects(shard: Shard, mentions: Mention[]): Promise<Subject[]> {
  const mentioned = jsonTable(mentions, {
    id: (mention) => mention.id,
    target_id: (mention) => mention.target_id,
    tenant_id: (mention) => mention.tenant_id,
    environment: (mention) => mention.environment,
  });
  const isOwn = sql`owned.tenant_id = m.tenant_id AND owned.environment = m.environment`;
  return shard.all(sql`WITH m AS ${mentioned}
    SELECT m.id AS mentionId, 'endpoints' AS kind, owned.url AS name
      FROM m CROSS JOIN endpoints owned WHERE owned.id = m.target_id AND ${isOwn} AND ${NOT_DELETED}
    UNION ALL SELECT m.id, 'deliveries', owned.type
      FROM m CROSS JOIN deliveries d CROSS JOIN events owned
      WHERE d.id = m.target_id AND owned.seq = d.event_seq AND ${isOwn}
    UNION ALL SELECT m.id, 'events', owned.type
      FROM m CROSS JOIN events owned INDEXED BY events_by_id WHERE owned.id = m.target_id AND ${isOwn}`);
}
