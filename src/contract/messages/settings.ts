import type { ErrorMessages } from "./message.js";

/** Messages about the Worker's bindings and variables. */
export const settings = {
  bindingMissing: (name: string) => ({
    en: `The ${name} binding is missing: add it to wrangler.toml. A section such as [env.staging] inherits no binding.`,
    pt: `Falta o binding ${name}: inclua-o no wrangler.toml. Uma seção como [env.staging] não herda bindings.`,
  }),
  badPlan: { en: "PLAN must be free or paid.", pt: "PLAN deve ser free ou paid." },
  badShardLimit: {
    en: "SHARD_LIMIT_MB must be a number of megabytes, above 0.",
    pt: "SHARD_LIMIT_MB deve ser um número de megabytes, maior que 0.",
  },
  badPublicUrl: {
    en: "PUBLIC_URL must be an origin with no path, such as https://webhooks.example.com.",
    pt: "PUBLIC_URL deve ser uma origem sem caminho, como https://webhooks.example.com.",
  },
  emailBindingMissing: {
    en: "EMAIL_FROM is set, but there is no EMAIL binding.",
    pt: "EMAIL_FROM foi definido, mas falta o binding EMAIL.",
  },
  secretMissing: (name: string, min: number) => ({
    en: `${name} is missing or shorter than ${min} characters: run "wrangler secret put ${name}".`,
    pt: `${name} não foi definido ou tem menos de ${min} caracteres: execute "wrangler secret put ${name}".`,
  }),
  settingNotListed: (name: string, values: readonly string[]) => ({
    en: `${name} must be one of ${values.join(", ")}.`,
    pt: `${name} deve ser um destes valores: ${values.join(", ")}.`,
  }),
  badBrandName: {
    en: "BRAND_NAME must be one line of 60 characters at most.",
    pt: "BRAND_NAME deve ser uma linha de até 60 caracteres.",
  },
  badBrandColor: {
    en: "BRAND_COLOR must be a colour in hex, such as #0a7d55.",
    pt: "BRAND_COLOR deve ser uma cor em hexadecimal, como #0a7d55.",
  },
  badBrandLogo: {
    en: "BRAND_LOGO_URL must be the https URL of an image.",
    pt: "BRAND_LOGO_URL deve ser a URL https de uma imagem.",
  },
  badFrameAncestors: {
    en: "FRAME_ANCESTORS must be https origins with no path or wildcard, separated by spaces, such as https://panel.example.com.",
    pt: "FRAME_ANCESTORS deve ser uma lista de origens https, sem caminho nem curinga, separadas por espaços, como https://painel.example.com.",
  },
} satisfies ErrorMessages;
