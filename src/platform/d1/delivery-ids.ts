import { type SQL, sql } from "drizzle-orm";
import { type DeliveryId, type EndpointId, timeInId } from "../../contract/ids.js";
import { type AnyAccountRef, andIf, inAccount } from "./db.js";

/*
 * No index has deliveries' ids, since it would cost each delivery a written row. An id starts with the time
 * at which its event was received, so a delivery is found among its account's events of that millisecond.
 */

/** An id that is a column of the enclosing query comes with a column that holds its `timeInId`. */
type Sought = DeliveryId | { id: SQL; time: SQL };

function seek(account: AnyAccountRef, sought: Sought, endpointId?: EndpointId): SQL {
  const { id, time } = typeof sought === "string" ? { id: sought, time: timeInId(sought) } : sought;
  return sql`(SELECT timed.seq FROM events timed INDEXED BY events_by_time CROSS JOIN deliveries sought
    WHERE ${inAccount(account, "timed")} AND timed.received_at = ${time} AND sought.event_seq = timed.seq
      ${andIf(endpointId, sql`sought.endpoint_id = ${endpointId}`)} AND sought.id = ${id})`;
}

/** Selects the seq of a delivery's event, or NULL if the account has no such delivery. */
export function eventSeqInAccount(account: AnyAccountRef, sought: Sought): SQL {
  return seek(account, sought);
}

/** Selects the seq of a delivery's event, or NULL if the endpoint has no such delivery. */
export function eventSeqAtEndpoint(endpointId: EndpointId, sought: Sought): SQL {
  const ofEndpoint = (column: string): SQL =>
    sql`(SELECT ${sql.raw(column)} FROM endpoints WHERE id = ${endpointId})`;
  const account = { tenantId: ofEndpoint("tenant_id"), environment: ofEndpoint("environment") };
  return seek(account, sought, endpointId);
}

/** Matches the account's delivery with this id, in the table `deliveries` under that alias. */
export function isDelivery(account: AnyAccountRef, id: DeliveryId, alias = "deliveries"): SQL {
  const row = sql.raw(alias);
  return sql`${row}.event_seq = ${seek(account, id)} AND ${row}.id = ${id}`;
}
