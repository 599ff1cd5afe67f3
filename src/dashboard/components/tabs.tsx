import type { FC } from "hono/jsx";
import { OPERATOR } from "../../contract/tenants.js";
import { ADMIN_HOME, homeOf, useUi } from "../ui.js";

export const Tabs: FC = () => {
  const { t, place, role, here } = useUi();
  const home = place ? homeOf(place) : ADMIN_HOME;
  const tabs = place
    ? {
        "": t.nav.endpoints,
        "/deliveries": t.nav.deliveries,
        "/event-types": t.nav.catalog,
        "/activity": t.nav.activity,
        ...(role === "operator" && place.tenantId !== OPERATOR && { "/publish": t.nav.publish }),
      }
    : {
        "": t.nav.overview,
        "/tenants": t.nav.tenants,
        "/incidents": t.nav.incidents,
        "/jobs": t.nav.jobs,
        "/notices": t.nav.notices,
        "/audit": t.nav.audit,
        "/keys": t.nav.keys,
      };
  // These pages are not under the path of the tab that they belong to.
  const shown = here.pathname
    .replace(`${home}/events/`, `${home}/deliveries/`)
    .replace(`${home}/new-tenant`, `${home}/tenants`)
    .replace(`${home}/keys/`, here.searchParams.has("tenant_id") ? `${home}/tenants/` : "$&");
  const current = Object.keys(tabs).findLast((path) => shown.startsWith(home + path));
  return (
    <nav class="row tabs" aria-label={t.nav.main}>
      {Object.entries(tabs).map(([path, name]) => (
        <a href={home + path} aria-current={path === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
};
