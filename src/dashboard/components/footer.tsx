import type { FC } from "hono/jsx";
import type { Preference } from "../cookies.js";
import { THEMES, useUi, withQuery } from "../ui.js";
import { ANSWERED } from "./forms.js";

export const LANGUAGES = { en: "English", "pt-BR": "Português" };

interface ChoiceProps {
  name: Preference;
  value: string;
  label: string;
  isCurrent: boolean;
  resends: boolean;
}

/** On a page that answers a form, a link would lose what was typed, so a button sends the form again. */
const Choice: FC<ChoiceProps> = ({ name, value, label, isCurrent, resends }) => {
  const common = {
    lang: name === "lang" ? value : undefined,
    "aria-current": isCurrent ? "true" : undefined,
  } as const;
  return resends ? (
    <button type="submit" class="link" form={ANSWERED} name={name} value={value} {...common}>
      {label}
    </button>
  ) : (
    <a href={withQuery(useUi().here, { [name]: value })} {...common}>
      {label}
    </a>
  );
};

export const Footer: FC<{ resends: boolean }> = ({ resends }) => {
  const { t, locale, theme, format } = useUi();
  return (
    <footer class="wrap row muted">
      <div class="row">
        {Object.entries(LANGUAGES).map(([value, label]) => (
          <Choice name="lang" {...{ value, label, resends }} isCurrent={value === locale} />
        ))}
      </div>
      <div class="row">
        {THEMES.map((value) => (
          <Choice
            name="theme"
            {...{ value, resends }}
            label={t.nav.themes[value]}
            isCurrent={value === theme}
          />
        ))}
      </div>
      <div class="row">
        {t.nav.zone(format.zone)}
        <a href="/docs" target="_blank" rel="noopener">
          {t.nav.reference}
        </a>
      </div>
    </footer>
  );
};
