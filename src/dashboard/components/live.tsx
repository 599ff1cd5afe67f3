import type { Child, FC } from "hono/jsx";
import { iso, SECOND } from "../../lib/time.js";
import { useUi } from "../ui.js";

/** How often a page asks for its newer version: `fast` while work that it shows is under way. */
export const PACES = { fast: 1.5 * SECOND, slow: 10 * SECOND };
export type Pace = keyof typeof PACES;

/** A part of a page that follows the server. It must hold nothing to type in. */
export const Live: FC<{ id: string; class?: string; role?: "status"; children?: Child }> = ({
  children,
  ...attributes
}) => (
  <div {...attributes} data-live>
    {children}
  </div>
);

/** The script shows this when an update fails. Each update that succeeds renews its time. */
export const StaleNotice: FC = () => {
  const { t, format, here } = useUi();
  return (
    <p id="stale" class="notice warn" role="alert" hidden>
      {t.nav.stale(format.time(iso(Date.now())))}{" "}
      <a href={here.pathname + here.search}>{t.nav.reload}</a>
    </p>
  );
};
