import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import {
  MAX_BATCH_EVENTS,
  MAX_DATA_BYTES,
  MAX_NESTING,
  MAX_REQUEST_BYTES,
  MIB,
} from "../../contract/limits.js";
import { ROUTES } from "../routes.js";
import { EXAMPLES } from "./examples/all.js";
import type { Example } from "./examples/example.js";
import { FIRST_TENANT_EXAMPLE, PLATFORM_KEY_EXAMPLE } from "./examples/operator.js";
import { Exchange, Keep } from "./exchange.js";

interface StepProps {
  base: string;
  name: string;
  example?: Example;
  children: Child;
}

function Step({ base, name, example = EXAMPLES[name], children }: StepProps): JSX.Element {
  const route = Object.values(ROUTES)
    .flat()
    .find((route) => route.name === name);
  if (!route || !example) throw new Error(`${name} is not a route with an example.`);
  return (
    <div class="step split">
      <p>{children}</p>
      <Exchange base={base} route={route} example={example} isFolded />
    </div>
  );
}

export function FirstSteps({ base }: { base: string }): JSX.Element {
  return (
    <section class="card stack" id="first-steps">
      <h2>First steps</h2>
      <p>
        In a shell, set <code>ADMIN_TOKEN</code> to this deployment's token, <code>TENANT_ID</code>{" "}
        to an id of your choice, such as <code>shop-1</code>, and <code>RECEIVER_URL</code> to a
        public <code>https</code> URL of yours. <code>recado dev</code> prints a token and a
        receiver.
      </p>
      <Step base={base} name="putTenant" example={FIRST_TENANT_EXAMPLE}>
        <strong>1. Create a tenant.</strong> A tenant is one of your customers, with its own
        endpoints and events.
      </Step>
      <Step base={base} name="createKey">
        <strong>2. Issue its key.</strong> The key reaches that tenant alone, in <code>test</code>{" "}
        or <code>live</code>, and is shown once. <Keep field="secret" as="RECADO_KEY" />
      </Step>
      <Step base={base} name="createEndpoint">
        <strong>3. Register an endpoint.</strong> The receiver checks signatures with the answer's{" "}
        <code>secret</code>. <Keep field="id" as="ENDPOINT_ID" />
      </Step>
      <Step base={base} name="publishEvent">
        <strong>4. Publish an event.</strong> It goes to each endpoint that takes its type.{" "}
        <Keep field="id" as="EVENT_ID" />
      </Step>
      <Step base={base} name="listDeliveries">
        <strong>5. See its delivery.</strong> It is <code>pending</code> until the receiver answers
        with a 2xx, and then <code>delivered</code>.
      </Step>
    </section>
  );
}

export function Credentials({ base }: { base: string }): JSX.Element {
  return (
    <section class="card stack" id="credentials">
      <h2>Credentials</h2>
      <p>
        Send <code>Authorization: Bearer &lt;key&gt;</code>. A tenant's key, <code>RECADO_KEY</code>{" "}
        here, reaches its own tenant and environment. To act for a tenant, a platform key also sends{" "}
        <code>Recado-Tenant</code>, and <code>ADMIN_TOKEN</code> sends that and{" "}
        <code>Recado-Environment</code>.
      </p>
      <Step base={base} name="createKey" example={PLATFORM_KEY_EXAMPLE}>
        <strong>Issue a platform key.</strong> It reaches every tenant in one environment, and
        Svix's API takes no other. <Keep field="secret" as="PLATFORM_KEY" />
      </Step>
      <Step
        base={base}
        name="publishEvent"
        example={{ ...EXAMPLES.publishEvent, credential: "PLATFORM_KEY" }}
      >
        <strong>Publish for any tenant.</strong> This is how your own backend would do it.
      </Step>
    </section>
  );
}

export function Basics(): JSX.Element {
  return (
    <section class="card stack" id="basics">
      <h2>Basics</h2>
      <p>
        Bodies are JSON, sent with <code>Content-Type: application/json</code>, and unknown fields
        are refused. Times are ISO 8601. Ids are opaque, and responses may gain fields, error codes
        and enum values. A list is <code>{"{data, has_more}"}</code>: pass its last id as{" "}
        <code>starting_after</code>. A list of large items may hold fewer than <code>limit</code>.
        The archive's list takes its <code>next_cursor</code> as <code>cursor</code> instead.
      </p>
      <p>
        An endpoint gets each event as a signed webhook. Its <code>transformation</code> is
        JavaScript that reshapes or cancels the request, and the <code>kind</code>{" "}
        <code>slack</code>, <code>discord</code> or <code>teams</code> sends a chat message instead.
        The kinds <code>sqs</code>, <code>eventbridge</code> and <code>s3</code> write to a queue or
        a bucket, with the access key in <code>auth</code>. A webhook's <code>auth</code> gets it an
        OAuth token. <a href="#previewEndpoint">A preview</a> shows the result, and sends nothing.
      </p>
      <p>
        The examples work in the order shown, and each says what to keep from its answer. Set{" "}
        <code>EVENT_TYPE</code> to <code>order.paid</code>, and <code>SINCE</code> to a recent time
        in the form <code>2026-08-15T14:00:00Z</code>. An answer has … where something is left out.
      </p>
      <p>
        <code>recado backup</code> and <code>recado restore</code> make the calls under Backups for
        you. There, <code>BACKUP_ID</code> is a UUID of your choice, <code>KEY_TAG</code> is from
        the backup's <code>key_tags</code>, <code>PARTS</code> is how many parts it has, and{" "}
        <code>PART</code> is one of them, as JSON.
      </p>
      <p>
        Limits: {MAX_DATA_BYTES / MIB} MiB and {MAX_NESTING} levels of <code>data</code>,{" "}
        {MAX_REQUEST_BYTES / MIB} MiB per request, {MAX_BATCH_EVENTS} events per batch. This page is
        drawn from <a href="/openapi.json">openapi.json</a>.
      </p>
    </section>
  );
}
