import type { ErrorMessages } from "./message.js";

/** Messages about an endpoint's URL. */
export const addresses = {
  notAUrl: {
    en: "must be a full URL, such as https://example.com/webhooks",
    pt: "deve ser uma URL completa, como https://example.com/webhooks",
  },
  notHttps: { en: "must start with https://", pt: "deve começar com https://" },
  hostIsIp: {
    en: "must name a host, not an IP address",
    pt: "deve ter um domínio, e não um endereço IP",
  },
  hostNotPublic: { en: "must name a public host", pt: "deve ter um domínio público" },
  notPort443: { en: "must use port 443", pt: "deve usar a porta 443" },
  urlHasCredentials: {
    en: "must not hold credentials; send them as a header",
    pt: "não pode conter usuário e senha; envie-os em um cabeçalho",
  },
  hostNotFound: (host: string) => ({
    en: `${host} does not resolve; check its DNS records`,
    pt: `o domínio ${host} não foi encontrado; confira os registros de DNS`,
  }),
  addressNotPublic: (host: string) => ({
    en: `${host} resolves to an address that is not public`,
    pt: `o domínio ${host} aponta para um endereço que não é público`,
  }),
  colonInUser: {
    en: "has a colon in its user, which Basic authentication can't carry",
    pt: "tem dois-pontos no usuário, o que a autenticação Basic não permite",
  },
  credentialsTwice: {
    en: "holds credentials, and so does the Authorization header; keep one of the two",
    pt: "contém usuário e senha, e o cabeçalho Authorization também; mantenha só um dos dois",
  },
} satisfies ErrorMessages;
