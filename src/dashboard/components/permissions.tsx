import type { Child, FC } from "hono/jsx";
import type { EndpointKind } from "../../contract/kinds.js";
import { KINDS } from "../kinds/index.js";
import type { Whereabouts } from "../kinds/kind.js";
import { useUi } from "../ui.js";
import type { VisitedEndpoint } from "../visit.js";
import { Code, CopyButton } from "./parts.js";

interface PermissionsProps extends Whereabouts {
  kind: EndpointKind;
  /** This goes beside the button that copies the policy. */
  button?: Child;
}

/** Shows the least that an endpoint's access key must be allowed. */
export const Permissions: FC<PermissionsProps> = ({ kind, button, ...whereabouts }) => {
  const words = useUi().t.permissions;
  const policy = KINDS[kind].policyFor?.(whereabouts);
  if (!policy) {
    return (
      <>
        <p>{words.withoutPolicy}</p>
        {button && <div>{button}</div>}
      </>
    );
  }
  const text = JSON.stringify(policy, null, 2);
  return (
    <>
      <p>
        {words.intro} {/<[A-Z_]+>/.test(text) && words.placeholders}
      </p>
      <Code id="policy" text={text} />
      <div class="row">
        <CopyButton source="policy" />
        {button}
      </div>
      <small>{words.note}</small>
    </>
  );
};

/** The policy is folded away, since it is needed once, and would push the recent deliveries out of view. */
export const PermissionsCard: FC<VisitedEndpoint> = ({
  endpoint: { kind, url, options, auth },
}) => {
  const words = useUi().t.permissions;
  if (auth?.type !== "aws") return null;
  return (
    <details class="card">
      <summary>{words.title}</summary>
      <div class="stack">
        <Permissions kind={kind} url={new URL(url)} options={options} region={auth.region} />
      </div>
    </details>
  );
};
