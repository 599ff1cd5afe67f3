import { html } from "hono/html";
import type { Locale } from "../../contract/tenants.js";
import type { Brand } from "../../platform/brand.js";

export interface Letter {
  subject: string;
  text: string;
  html?: string;
}

/** Adds the platform's name, and an HTML version if there is a colour or a logo to show. */
export function onLetterhead(
  letter: Letter,
  { name, color, logoUrl }: Brand,
  locale: Locale,
): Letter {
  const signed = name
    ? { subject: `${name}: ${letter.subject}`, text: `${letter.text}\n${name}\n` }
    : letter;
  if (!color && !logoUrl) return signed;
  // The styles are inline, because mail programs ignore style sheets.
  const page = html`<div lang="${locale}" style="max-width: 560px; padding-top: 16px; border-top: 4px solid ${color ?? "transparent"}; font-family: sans-serif">
${logoUrl && html`<img src="${logoUrl}" alt="" height="32">`}
${name && html`<p><strong>${name}</strong></p>`}
<p style="white-space: pre-line">${letter.text}</p>
</div>`;
  return { ...signed, html: String(page) };
}
