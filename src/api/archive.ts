import * as schemas from "../contract/archive.js";
import { Delivery } from "../contract/deliveries.js";
import { EventId } from "../contract/ids.js";
import { listArchived, resendArchived } from "../features/archive/archive.js";
import { checkArchive } from "../features/archive/check.js";
import { withData } from "../profiles/profile.js";
import {
  ADMIN_READ,
  byId,
  platformRoute,
  RawText,
  READ,
  type Route,
  tenantRoute,
  WRITE,
} from "./route.js";

export const archiveRoutes: Route[] = [
  tenantRoute(
    {
      ...READ,
      name: "listArchivedEvents",
      path: "/v1/archive/events",
      summary: "Search the archive",
      description:
        "Newest first. Repeat it with next_cursor while has_more is true. A period makes a search faster.",
      query: schemas.ArchiveQuery,
      result: schemas.ArchivePage,
    },
    async (ctx, { query }) => {
      const { data, next } = await listArchived(ctx, query);
      const items = data.map(({ body, ...item }) => withData(item, "event", body));
      const rest = { has_more: next !== null, next_cursor: next?.cursor ?? null };
      return new RawText(`{"data":[${items.join(",")}],${JSON.stringify(rest).slice(1)}`);
    },
  ),
  tenantRoute(
    {
      ...WRITE,
      name: "resendArchivedEvent",
      path: "/v1/archive/events/{id}/resend",
      params: byId(EventId),
      summary: "Send an archived event again",
      description: "The same id and body, with retries, whatever the endpoint's filters.",
      body: schemas.ArchiveResendInput,
      status: 202,
      result: Delivery,
    },
    (ctx, { params, body }) => resendArchived(ctx, params.id, body),
  ),
  platformRoute(
    {
      ...ADMIN_READ,
      name: "checkArchive",
      path: "/v1/admin/archive/check",
      summary: "Compare the archive's segments with its bucket",
      description: "It changes nothing. Repeat it with next_cursor until that is null.",
      query: schemas.ArchiveCheckQuery,
      result: schemas.ArchiveCheck,
    },
    (rt, { query }) => checkArchive(rt, query.cursor),
  ),
];
