import { sql } from "drizzle-orm";
import type { AuditEntry } from "../../contract/audit.js";
import { timeInId } from "../../contract/ids.js";
import type { Shard } from "../../platform/d1/databases.js";
import { jsonTable } from "../../platform/d1/db.js";
import { eventSeqInAccount } from "../../platform/d1/delivery-ids.js";
import { isWithdrawn, NOT_DELETED } from "../../platform/tables/row-states.js";
import { amongStandIns } from "../../platform/tables/stand-ins.js";

/** A mention is an audit entry or a notice, either of which can outlive the thing that it names. */
export type Mention = Pick<AuditEntry, "id" | "target_id" | "tenant_id" | "environment">;

export interface Subject {
  mentionId: string;
  /** An archived event is known for as long as D1 keeps a resend of it. */
  kind: "endpoints" | "deliveries" | "archived" | "events";
  /** The name is an endpoint's URL, or else the event's type and reference. */
  name: string;
  /** A deleted endpoint keeps its name for as long as it has deliveries, but has no page. */
  hasPage: number;
}

/** Finds the mentioned endpoints, deliveries and events that this shard still has. */
export function findSubjects(shard: Shard, mentions: Mention[]): Promise<Subject[]> {
  const mentioned = jsonTable(mentions, {
    id: (mention) => mention.id,
    target_id: (mention) => mention.target_id,
    target_time: ({ target_id }) => (target_id.startsWith("ent_") ? timeInId(target_id) : null),
    tenant_id: (mention) => mention.tenant_id,
    environment: (mention) => mention.environment,
  });
  const isInAccount = sql`owned.tenant_id = m.tenant_id AND owned.environment = m.environment`;
  const deliveredSeq = eventSeqInAccount(
    { tenantId: sql`m.tenant_id`, environment: sql`m.environment` },
    { id: sql`m.target_id`, time: sql`m.target_time` },
  );
  const eventName = sql`owned.type || coalesce(' · ' || owned.reference, '')`;
  return shard.all(sql`WITH m AS ${mentioned}
    SELECT m.id AS mentionId, 'endpoints' AS kind, owned.url AS name, ${NOT_DELETED} AS hasPage
      FROM m CROSS JOIN endpoints owned WHERE owned.id = m.target_id AND ${isInAccount}
    UNION ALL SELECT m.id, 'deliveries', ${eventName}, true
      FROM m CROSS JOIN events owned WHERE owned.seq = ${deliveredSeq}
    UNION ALL SELECT m.id, 'archived', ${eventName}, true
      FROM m CROSS JOIN events owned INDEXED BY events_by_id
      WHERE ${amongStandIns("owned", sql`m.target_id`)} AND ${isInAccount} AND NOT ${isWithdrawn("owned")}
    UNION ALL SELECT m.id, 'events', ${eventName}, true
      FROM m CROSS JOIN events owned INDEXED BY events_by_id WHERE owned.id = m.target_id AND ${isInAccount}`);
}
