import type { FC } from "hono/jsx";
import type { Environment } from "../../contract/common.js";
import { ADMIN_HOME, useUi } from "../ui.js";

/** Whose row it is, in one of the operator's lists across tenants. */
export const TenantLink: FC<{ id: string | null; environment: Environment | null }> = ({
  id,
  environment,
}) => {
  const { t } = useUi();
  return (
    <>
      {id && <a href={`${ADMIN_HOME}/tenants/${id}`}>{id}</a>}{" "}
      {environment && <span class="badge">{t.environment[environment]}</span>}
    </>
  );
};
