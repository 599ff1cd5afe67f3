import type { ErrorMessage, ErrorMessages } from "./message.js";

/** Messages about signing secrets and their rotation. */
export const secrets = {
  badHmacSecret: {
    en: "must be whsec_ followed by base64",
    pt: "deve ser whsec_ seguido de base64",
  },
  badEd25519Key: {
    en: "must be whsk_ followed by an Ed25519 private key in base64",
    pt: "deve ser whsk_ seguido de uma chave privada Ed25519 em base64",
  },
  hmacOnly: {
    en: "this tenant's profile signs with HMAC only",
    plain: "this account signs with HMAC only",
    pt: "o perfil desta conta só assina com HMAC",
  },
  tooManySecrets: (count: number) => ({
    en: `${count} secrets are live already. Call finish-rotation first.`,
    plain: `${count} secrets are in use already. Finish the rotation first.`,
    pt: `Já há ${count} segredos em uso. Conclua a rotação em andamento primeiro.`,
  }),
  rotatedAgain: {
    en: "The secret has been rotated again, so nothing was finished. Check that your server has the newest one first.",
    pt: "O segredo foi rotacionado de novo, então nada foi concluído. Confira antes se o seu servidor já tem o mais novo.",
  },
  secretUnfitForProfile: (endpoint: string, rule: ErrorMessage) => ({
    en: `a secret of ${endpoint} ${rule.en}; rotate it and finish the rotation first`,
    pt: `este perfil não aceita um segredo de ${endpoint}; rotacione-o e conclua a rotação primeiro`,
  }),
  ed25519UnfitForProfile: (endpoint: string) => ({
    en: `a secret of ${endpoint} is an Ed25519 key, which this profile can't sign with; rotate it and finish the rotation first`,
    pt: `${endpoint} assina com Ed25519, que este perfil não aceita; rotacione o segredo para HMAC e conclua a rotação primeiro`,
  }),
} satisfies ErrorMessages;
