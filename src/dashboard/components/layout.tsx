import type { Child, FC } from "hono/jsx";
import { OPERATOR } from "../../contract/tenants.js";
import { ADMIN_HOME, homeOf, THEMES, usePlace, useUi, withQuery } from "../ui.js";
import { Banners } from "./banners.js";
import { Action } from "./forms.js";

export const LANGUAGES = { en: "English", "pt-BR": "Português" };

const EnvironmentBar: FC = () => {
  const { t, tenantId, environment, role } = usePlace();
  const other = environment === "live" ? "test" : "live";
  return (
    <aside class={`environment ${environment}`} aria-label={t.admin.environment}>
      {t.environmentBar[environment]}
      {role === "operator" && (
        <a href={homeOf({ tenantId, environment: other })}>
          {t.environmentBar.switchTo(t.environment[other])}
        </a>
      )}
    </aside>
  );
};

const Tabs: FC = () => {
  const { t, place, role, here } = useUi();
  const home = place ? homeOf(place) : ADMIN_HOME;
  const tabs = place
    ? {
        "": t.nav.endpoints,
        "/deliveries": t.nav.deliveries,
        ...(role === "operator" && place.tenantId !== OPERATOR && { "/publish": t.nav.publish }),
      }
    : { "": t.nav.tenants, "/incidents": t.nav.incidents, "/keys": t.nav.keys };
  const current = Object.keys(tabs).findLast((path) => here.pathname.startsWith(home + path));
  return (
    <nav class="row tabs" aria-label={t.nav.main}>
      {Object.entries(tabs).map(([path, name]) => (
        <a href={home + path} aria-current={path === current ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
};

const Masthead: FC = () => {
  const { t, place, role } = useUi();
  return (
    <header class="masthead">
      <div class="wrap row spread">
        <div class="row">
          <a class="brand" href="/dashboard">
            <img src="/dashboard/assets/icon.svg" alt="" width="24" height="24" />
            Recado
          </a>
          {role === "operator" && <a href={ADMIN_HOME}>{t.nav.operator}</a>}
          {place && <p>{place.name}</p>}
          {role === "reader" && <span class="badge">{t.nav.readOnly}</span>}
        </div>
        {role !== "visitor" && (
          <Action to="/dashboard/sign-out" label={t.nav.signOut} look="quiet" />
        )}
      </div>
      <div class="wrap row spread">
        {(place || role === "operator") && <Tabs />}
        {place && (
          <form class="row search" action={`${homeOf(place)}/deliveries`}>
            <input
              type="search"
              name="reference"
              aria-label={t.nav.searchLabel}
              placeholder={t.nav.searchLabel}
              required
            />
            <button type="submit">{t.nav.search}</button>
          </form>
        )}
      </div>
    </header>
  );
};

const Footer: FC = () => {
  const { t, locale, theme, here, format } = useUi();
  return (
    <footer class="wrap row spread muted">
      <div class="row">
        {Object.entries(LANGUAGES).map(([lang, name]) => (
          <a
            href={withQuery(here, { lang })}
            lang={lang}
            aria-current={lang === locale ? "true" : undefined}
          >
            {name}
          </a>
        ))}
        ·
        {THEMES.map((name) => (
          <a
            href={withQuery(here, { theme: name })}
            aria-current={name === theme ? "true" : undefined}
          >
            {t.nav.themes[name]}
          </a>
        ))}
      </div>
      <div class="row">
        {t.nav.zone(format.zone)}
        <a href="/docs">{t.nav.reference}</a>
      </div>
    </footer>
  );
};

interface PageProps {
  title: string;
  subtitle?: Child;
  actions?: Child;
  narrow?: boolean;
  /** Milliseconds between updates of the parts that are marked `data-live`. */
  refresh?: number;
  /** Limits the banners to one endpoint's, or with null shows none. */
  about?: string | null;
  children?: Child;
}

export const Page: FC<PageProps> = ({
  title,
  subtitle,
  actions,
  narrow,
  refresh,
  about,
  children,
}) => {
  const { t, locale, theme, place, here } = useUi();
  const done = Object.entries(t.done).find(([name]) => name === here.searchParams.get("done"))?.[1];
  return (
    <html lang={locale} data-theme={theme}>
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${place ? `[${t.environment[place.environment]}] ` : ""}${title} · Recado`}</title>
        <link rel="icon" href="/dashboard/assets/icon.svg" />
        <link rel="stylesheet" href="/dashboard/assets/styles.css" />
        <script type="module" src="/dashboard/assets/script.js" />
      </head>
      <body data-refresh={refresh}>
        <a class="skip" href="#main">
          {t.nav.skip}
        </a>
        {place && <EnvironmentBar />}
        <Masthead />
        <main id="main" tabindex={-1} class={`wrap stack${narrow ? " narrow" : ""}`}>
          {done && (
            <p class="notice good" role="status">
              {done}
            </p>
          )}
          <div id="banners" class="stack tight" data-live>
            {place && about !== null && <Banners about={about} />}
          </div>
          <div id="heading" class="row spread" data-live>
            <div class="stack tight">
              <h1>{title}</h1>
              {subtitle && <p class="muted">{subtitle}</p>}
            </div>
            {actions && <div class="row">{actions}</div>}
          </div>
          {children}
        </main>
        <Footer />
      </body>
    </html>
  );
};
