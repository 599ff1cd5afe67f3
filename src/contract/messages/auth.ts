import type { ErrorMessages } from "./message.js";

/** Messages about how an endpoint's requests are authorized, and about the binding that they leave by. */
export const auth = {
  badAuth: {
    en: 'must be an object whose type is "oauth2" or "aws"',
    pt: 'deve ser um objeto cujo type seja "oauth2" ou "aws"',
  },
  badScope: {
    en: "must be one scope, with no spaces, quotes or accents",
    pt: "deve ser um só escopo, sem espaços, aspas nem acentos",
  },
  badAccessKeyId: {
    en: "must be the key's id, such as AKIAIOSFODNN7EXAMPLE",
    pt: "deve ser o id da chave, como AKIAIOSFODNN7EXAMPLE",
  },
  badRegion: {
    en: "must be a region's code, such as sa-east-1",
    pt: "deve ser o código de uma região, como sa-east-1",
  },
  regionOfUrl: (region: string) => ({
    en: `must be ${region}, as in the URL`,
    pt: `deve ser ${region}, como na URL`,
  }),
  needsAuth: (kind: string, type: string) => ({
    en: `an endpoint of kind ${kind} needs credentials of type ${type}`,
    pt: `um endpoint do tipo ${kind} precisa de credenciais do tipo ${type}`,
  }),
  authOfKind: (kind: string, type: string) => ({
    en: `must be ${type} for an endpoint of kind ${kind}`,
    pt: `deve ser ${type} em um endpoint do tipo ${kind}`,
  }),
  secretForOtherOrigin: {
    en: "a stored secret is not used with another origin; send it again, in a PATCH of /v1/endpoints/{id}",
    plain: "a stored secret is not used with another server; type it again",
    pt: "um segredo guardado não é usado com outro servidor; informe-o de novo",
  },
  headerSetByAuth: {
    en: "is set by the endpoint's auth; keep one of the two",
    plain: "is set by the endpoint's authentication; keep one of the two",
    pt: "é definido pela autenticação do endpoint; mantenha só um dos dois",
  },
  credentialsBesideAuth: {
    en: "holds a user and password, and the endpoint has other credentials; keep one of the two",
    pt: "contém usuário e senha, e o endpoint tem outras credenciais; mantenha só um dos dois",
  },
  badEgressName: {
    en: "must be what follows EGRESS_ in a binding's name",
    pt: "deve ser o que vem depois de EGRESS_ no nome de um binding",
  },
  unknownEgress: (name: string, known: string) => ({
    en: `this Worker has no binding EGRESS_${name}${known && `; choose ${known}`}`,
    pt: `este Worker não tem o binding EGRESS_${name}${known && `; escolha ${known}`}`,
  }),
  otherOriginUnderEgress: {
    en: "must keep the endpoint's origin, since this account's requests leave with a certificate or from a fixed address",
    pt: "deve manter a origem do endpoint, pois as requisições desta conta saem com um certificado ou de um endereço fixo",
  },
} satisfies ErrorMessages;
