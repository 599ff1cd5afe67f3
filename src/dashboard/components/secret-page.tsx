import type { FC } from "hono/jsx";
import { PROFILES } from "../../profiles/index.js";
import { useAccount, useUi } from "../ui.js";
import { ANSWERED, Hidden } from "./forms.js";
import { Page } from "./layout.js";
import { CopyButton } from "./parts.js";

export interface ShownSecret {
  kind: "secret" | "key";
  secret: string;
  next: string;
  /** This is true if an older secret goes on signing. */
  overlaps?: boolean;
}

/** This page answers the form that made a secret, and is the only page ever to show it. */
export const SecretPage: FC<ShownSecret> = ({ kind, secret, next, overlaps }) => {
  const { t, here, sent } = useUi();
  const words = t.secret;
  return (
    <Page title={kind === "key" ? words.keyTitle : words.title} narrow about={null}>
      <div class="card stack">
        <p>{kind === "key" ? words.keyIntro : words.intro}</p>
        <pre id="secret">{secret}</pre>
        {overlaps && <RotationAdvice />}
        <div class="row">
          <CopyButton source="secret" />
          <a class="button primary" href={next} data-next>
            {words.done}
          </a>
        </div>
      </div>
      <form method="post" action={here.pathname + here.search} id={ANSWERED} hidden>
        <Hidden values={sent?.values ?? []} />
      </form>
    </Page>
  );
};

/** Warns if the tenant's receivers stay on the old secret until a rotation is finished. */
export const RotationAdvice: FC = () => {
  const { t, profile } = useAccount();
  return PROFILES[profile].readsLastSignatureOnly ? (
    <p class="notice warn">{t.endpoint.lastSignature}</p>
  ) : null;
};
