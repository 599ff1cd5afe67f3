import type { FC } from "hono/jsx";
import { takesTemplate } from "../kinds/index.js";
import { useAccount } from "../ui.js";
import type { VisitedEndpoint } from "../visit.js";
import { Card, Chips, LinkButton } from "./parts.js";

/* These parts of an endpoint's page say what shapes its requests, and lead to the editors. */

export const TemplateCard: FC<VisitedEndpoint> = ({ endpoint, path }) => {
  const { t, canWrite } = useAccount();
  const words = t.template;
  const { template } = endpoint.options;
  if (!takesTemplate(endpoint.kind)) return null;
  return (
    <Card
      title={words.title}
      aside={canWrite && <LinkButton to={`${path}/template`} label={words.edit} />}
    >
      {template ? <pre>{template}</pre> : <p class="muted">{words.default}</p>}
      {endpoint.transformation?.enabled && <small>{words.scriptFirst}</small>}
    </Card>
  );
};

/** Says whether the script runs, and warns if the tenant's policy forbids it. */
export const ScriptState: FC<{ isOn: boolean }> = ({ isOn }) => {
  const { t, allowsScripts } = useAccount();
  const words = t.script;
  const isFailing = isOn && !allowsScripts;
  return (
    <>
      <p>
        <span class={isOn ? `badge ${isFailing ? "bad" : "good"}` : "badge"}>
          {isOn ? words.states.on : words.states.off}
        </span>{" "}
        {!isFailing && (isOn ? words.isOn : words.isOff)}
      </p>
      {!allowsScripts && (
        <p class={`notice ${isFailing ? "bad" : "plain"}`}>
          {words.notAllowed} {isFailing && words.failsAll}
        </p>
      )}
    </>
  );
};

export const VariableNames: FC<{ variables: Record<string, string> }> = ({ variables }) => {
  const names = Object.keys(variables);
  return names.length > 0 ? (
    <div class="row">
      <span class="muted">{useAccount().t.script.variables}</span>
      <Chips items={names} />
    </div>
  ) : null;
};

export const ScriptCard: FC<VisitedEndpoint> = ({ endpoint: { transformation: script }, path }) => {
  const { t, canWrite, allowsScripts } = useAccount();
  const words = t.script;
  if (!script) return null;
  const label = canWrite && allowsScripts ? words.edit : words.see;
  return (
    <Card title={words.title} aside={<LinkButton to={`${path}/script`} label={label} />}>
      <ScriptState isOn={script.enabled} />
      <VariableNames variables={script.variables} />
    </Card>
  );
};

export const AddScriptLink: FC<VisitedEndpoint> = ({ endpoint, path }) => {
  const { t, canWrite, allowsScripts } = useAccount();
  return canWrite && allowsScripts && !endpoint.transformation ? (
    <p>
      <a href={`${path}/script`}>{t.script.add}</a>
    </p>
  ) : null;
};
