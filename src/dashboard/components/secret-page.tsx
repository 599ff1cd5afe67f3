import type { Child, FC } from "hono/jsx";
import { PROFILES } from "../../profiles/index.js";
import { usePlace, useUi } from "../ui.js";
import { Page } from "./layout.js";
import { CopyButton } from "./parts.js";

interface Props {
  kind: "secret" | "key";
  secret: string;
  next: string;
  children?: Child;
}

/** The answer to the form that made a secret, which is the only page ever to show it. */
export const SecretPage: FC<Props> = ({ kind, secret, next, children }) => {
  const words = useUi().t.secret;
  return (
    <Page title={kind === "key" ? words.keyTitle : words.title} narrow about={null}>
      <div class="card stack">
        <p>{kind === "key" ? words.keyIntro : words.intro}</p>
        <pre id="secret">{secret}</pre>
        {children}
        <div class="row">
          <CopyButton source="secret" />
          <a class="button primary" href={next} data-next>
            {words.done}
          </a>
        </div>
      </div>
    </Page>
  );
};

/** Shown where the tenant's receivers stay on the old secret until a rotation is finished. */
export const RotationAdvice: FC = () => {
  const { t, profile } = usePlace();
  return PROFILES[profile].readsLastSignatureOnly ? (
    <p class="notice warn">{t.endpoint.lastSignature}</p>
  ) : null;
};
