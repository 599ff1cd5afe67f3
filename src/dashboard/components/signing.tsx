import type { FC } from "hono/jsx";
import { type Endpoint, Signing } from "../../contract/endpoints.js";
import { PROFILES } from "../../profiles/index.js";
import { useAccount } from "../ui.js";
import type { VisitedEndpoint } from "../visit.js";
import { Choices, Field } from "./fields.js";
import { Action, Hidden } from "./forms.js";
import { Live } from "./live.js";
import { Card, CopyButton, LinkButton } from "./parts.js";
import { RotationAdvice } from "./secret-page.js";

/** The buttons don't update, so that Finish rotation stays tied to the rotation that the page first showed. */
export const SigningCard: FC<VisitedEndpoint & { rotation: string | null }> = ({
  endpoint,
  path,
  rotation,
}) => {
  const { t, format, canWrite } = useAccount();
  const words = t.endpoint;
  const { public_key: publicKey, rotation_ends_at: endsAt } = endpoint;
  return (
    <Card title={publicKey ? words.publicKey : words.secret}>
      <Live id="signing" class="stack">
        {publicKey ? (
          <>
            <p class="muted">{words.publicKeyUse}</p>
            <pre id="public-key">{publicKey}</pre>
            <div class="row">
              <CopyButton source="public-key" />
            </div>
          </>
        ) : (
          <p class="muted">
            {words.secretHidden} {canWrite && words.ifLost}
          </p>
        )}
        {endsAt && <p>{words.rotating(format.timeAndDistance(endsAt))}</p>}
        {endsAt && canWrite && <RotationAdvice />}
      </Live>
      {canWrite && (
        <div class="row">
          <LinkButton to={`${path}/rotate`} label={words.rotate} />
          {rotation && <Action to={`${path}/finish`} label={words.finish} values={{ rotation }} />}
        </div>
      )}
    </Card>
  );
};

export const RotationFields: FC<{ endpoint: Endpoint }> = ({ endpoint }) => {
  const { t, format, profile } = useAccount();
  const words = t.confirm;
  const { rotation_ends_at: endsAt, signing } = endpoint;
  return (
    <>
      <p>{words.rotate}</p>
      {endsAt && (
        <p class="notice warn">
          {t.endpoint.rotating(format.timeAndDistance(endsAt))} {words.olderSecrets}
        </p>
      )}
      <RotationAdvice />
      <Field
        name="overlap_seconds"
        label={words.overlap}
        hint={words.overlapHint}
        options={words.overlaps}
        value={86_400}
      />
      {PROFILES[profile].scheme.takesEd25519 && (
        <Choices
          name="signing"
          type="radio"
          legend={words.signing}
          hint={words.signingHint}
          choices={Signing.options.map((value) => ({ value, label: words.signings[value] }))}
          chosen={[signing]}
        />
      )}
      <Hidden values={[["signing_shown", signing]]} />
    </>
  );
};
