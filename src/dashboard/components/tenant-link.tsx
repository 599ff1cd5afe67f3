import type { FC } from "hono/jsx";
import type { Environment } from "../../contract/common.js";
import type { TenantNames } from "../../features/tenants/details.js";
import { ADMIN_PATH, useUi } from "../ui.js";

interface TenantLinkProps {
  id: string | null;
  environment?: Environment | null;
  names: TenantNames;
}

/** Names a row's tenant, in one of the operator's lists across tenants. */
export const TenantLink: FC<TenantLinkProps> = ({ id, environment, names }) => {
  const { t } = useUi();
  const name = id && names.get(id);
  return (
    <>
      {id && <a href={`${ADMIN_PATH}/tenants/${id}`}>{name ?? id}</a>}{" "}
      {environment && <span class="badge">{t.environment[environment]}</span>}
      {name && <small>{id}</small>}
    </>
  );
};
