import type { FC } from "hono/jsx";
import type { EndpointKind } from "../../../contract/kinds.js";
import { DESTINATIONS } from "../../../destinations/index.js";
import type { CatalogEntry } from "../../../features/catalog/event-types.js";
import { initialInFlight } from "../../../features/endpoints/in-flight.js";
import type { TriedEvent } from "../../../features/endpoints/trials.js";
import type { EndpointDetails } from "../../../features/history/situations.js";
import { PROFILES } from "../../../profiles/index.js";
import { endpointLabel } from "../../components/endpoint-label.js";
import { Choices, Field, Section } from "../../components/fields.js";
import { FormPage } from "../../components/layout.js";
import { KINDS } from "../../kinds/index.js";
import { useAccount } from "../../ui.js";
import { AccessKeyFields, OAuthFields } from "./auth-fields.js";
import { KindChoice, newEndpointPath, UrlFields } from "./kind-fields.js";
import { BatchFields, InFlightField, RateLimitField } from "./throughput-fields.js";
import { Trial } from "./trial.js";
import { valuesOf } from "./values.js";

interface FormProps {
  kind: EndpointKind;
  catalog: CatalogEntry[];
  mostInFlight: number;
  endpoint?: EndpointDetails;
  tried?: TriedEvent[];
}

const TypeFields: FC<FormProps> = ({ catalog, endpoint }) => {
  const { t } = useAccount();
  const words = t.form;
  const patterns = endpoint?.event_types ?? ["*"];
  const others = patterns.filter((pattern) => !catalog.some(({ name }) => name === pattern));
  const typed = patterns.join() === "*" ? "" : others.join(", ");
  if (catalog.length === 0) {
    const hint = `${words.otherTypesHint} ${words.noTypesHint}`;
    return <Field name="event_types" label={t.endpoints.events} hint={hint} value={typed} />;
  }
  return (
    <>
      <div class={catalog.length > 12 ? "scroll many" : undefined}>
        <Choices
          name="picked"
          type="checkbox"
          legend={t.endpoints.events}
          hint={words.eventsHint}
          choices={catalog.map(({ name, description, deprecated }) => ({
            value: name,
            note: deprecated ? `${t.catalog.deprecated}. ${description}` : description,
          }))}
          chosen={patterns}
        />
      </div>
      <Field
        name="event_types"
        label={words.otherTypes}
        hint={words.otherTypesHint}
        value={typed}
      />
    </>
  );
};

const FilterFields: FC<FormProps> = ({ tried }) => {
  const words = useAccount().t.form;
  const blank = { channels: "", filter: "", tried_event: "" };
  return (
    <Section summary={words.narrowing} blank={blank} isOpen={Boolean(tried)}>
      <Field
        name="channels"
        type="textarea"
        rows={2}
        label={words.channels}
        hint={words.channelsHint}
      />
      <Field name="filter" type="textarea" label={words.filter} hint={words.filterHint} />
      <Trial tried={tried} />
    </Section>
  );
};

const SigningFields: FC = () => {
  const { t, profile } = useAccount();
  const words = t.form;
  return (
    <>
      {PROFILES[profile].scheme.takesEd25519 && (
        <Choices
          name="signing"
          type="radio"
          legend={words.signing}
          choices={Object.entries(words.signings).map(([value, text]) => ({ value, ...text }))}
          chosen={["hmac"]}
        />
      )}
      <Field name="secret" label={words.secret} hint={words.secretHint} />
    </>
  );
};

const ADVANCED = {
  headers: "",
  ordering: "none",
  signing: "hmac",
  secret: "",
};

const AdvancedFields: FC<FormProps> = ({ kind, endpoint, mostInFlight }) => {
  const { t, profile } = useAccount();
  const words = t.form;
  const inFlight = initialInFlight({ profile });
  const { isOwnReceiver, showsSigning } = KINDS[kind];
  // The API lets any kind have headers, and those that it has must stay in reach.
  const showsHeaders = isOwnReceiver || Object.keys(endpoint?.headers ?? {}).length > 0;
  const blank = {
    ...ADVANCED,
    max_in_flight: String(inFlight),
    rate_limit: String(DESTINATIONS[kind].rateLimit ?? ""),
  };
  return (
    <Section summary={words.advanced} blank={blank}>
      {showsHeaders && (
        <Field name="headers" type="textarea" label={words.headers} hint={words.headersHint} />
      )}
      <Choices
        name="ordering"
        type="radio"
        legend={words.ordering}
        choices={Object.entries(words.orderings).map(([value, label]) => ({ value, label }))}
        chosen={[endpoint?.ordering ?? "none"]}
      />
      <InFlightField
        value={endpoint?.max_in_flight ?? inFlight}
        hint={words.inFlightHint(mostInFlight)}
      />
      <RateLimitField />
      {!endpoint && showsSigning && <SigningFields />}
    </Section>
  );
};

export const EndpointForm: FC<FormProps> = (props) => {
  const { t, basePath, endpoints } = useAccount();
  const { kind, endpoint } = props;
  const { auth, batches } = DESTINATIONS[kind];
  const back = endpoint ? `${basePath}/endpoints/${endpoint.id}` : basePath;
  return (
    <FormPage
      title={endpoint ? t.form.editTitle : t.endpoints.add}
      subtitle={endpoint && endpointLabel(endpoint, endpoints)}
      to={endpoint ? `${back}/edit` : newEndpointPath(basePath, kind)}
      submit={endpoint ? t.forms.save : t.endpoints.add}
      cancel={back}
      edits={endpoint && valuesOf(endpoint)}
    >
      {!endpoint && <KindChoice chosen={kind} />}
      <UrlFields kind={kind} endpoint={endpoint} />
      {auth?.type === "aws" && <AccessKeyFields kind={kind} endpoint={endpoint} />}
      <Field
        name="description"
        type="textarea"
        rows={2}
        label={t.form.description}
        hint={t.form.descriptionHint}
      />
      <TypeFields {...props} />
      <FilterFields {...props} />
      {batches && (
        <Section summary={t.form.batches} blank={{ batch: "", batch_wait: "0" }}>
          <BatchFields kind={kind} batch={endpoint?.batch} />
        </Section>
      )}
      {auth?.type === "oauth2" && <OAuthFields kind={kind} endpoint={endpoint} />}
      <AdvancedFields {...props} />
    </FormPage>
  );
};
