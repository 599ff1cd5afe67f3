import type { FC } from "hono/jsx";
import type { Endpoint } from "../../contract/endpoints.js";
import { usePlace } from "../ui.js";
import { endpointLabel } from "./endpoint-label.js";

const MOST_SHOWN = 2;

const Banner: FC<{ endpoint: Endpoint }> = ({ endpoint }) => {
  const { t, format, home, canWrite, endpoints } = usePlace();
  const { id, disabled_reason: reason, failing_since: since } = endpoint;
  const words = t.banner;
  const deliveries = `${home}/deliveries?endpoint_id=${id}`;
  const link = (): [href: string, label: string] => {
    if (!reason) return [`${deliveries}&status=failing`, words.seeFailures];
    if (canWrite) return [`${home}/endpoints/${id}/enable`, t.endpoint.enable];
    return [`${deliveries}&status=pending`, words.seeWaiting];
  };
  const [href, label] = link();
  return (
    <p class={`notice ${reason ? "bad" : "warn"}`}>
      <strong>{endpointLabel(endpoint, endpoints)}</strong>{" "}
      {reason
        ? `${words.disabled[reason]} ${words.advice[canWrite ? "writer" : "reader"][reason === "manual" ? "enable" : "fix"]}`
        : words.failing(format.time(since ?? ""))}{" "}
      <a href={href}>{label}</a>
    </p>
  );
};

/** What is wrong with each failing or disabled endpoint, and what to do about it. */
export const Banners: FC<{ about?: string }> = ({ about }) => {
  const { t, endpoints } = usePlace();
  const troubled = endpoints.filter(
    ({ id, disabled_reason, failing_since }) =>
      (about ?? id) === id && (disabled_reason || failing_since),
  );
  return (
    <>
      {troubled.slice(0, MOST_SHOWN).map((endpoint) => (
        <Banner endpoint={endpoint} />
      ))}
      {troubled.length > MOST_SHOWN && (
        <p class="notice warn">{t.banner.more(troubled.length - MOST_SHOWN)}</p>
      )}
    </>
  );
};
