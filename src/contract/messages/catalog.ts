import type { ErrorMessages } from "./message.js";

/** Messages about event types. The JSON Schema checker words its own findings. */
export const catalog = {
  notAnObjectOrArray: {
    en: "must be a JSON object or array",
    pt: "deve ser um objeto ou uma lista JSON",
  },
  notASchema: {
    en: "must be a JSON Schema, as an object",
    pt: "deve ser um JSON Schema, como objeto",
  },
  enforceNeedsSchema: {
    en: "needs a schema; send one, or enforce: false",
    pt: "exige um schema; envie um, ou enforce: false",
  },
  enforceNeedsLiveKey: {
    en: "Both environments share the catalog, so a test key can't enforce a type, or change one that any other has written. Use a live key.",
    pt: "Os dois ambientes compartilham o catálogo, então uma chave de teste não pode exigir o schema de um tipo, nem alterar um que outra tenha gravado. Use uma chave de produção.",
  },
  typeBusy: {
    en: "Others are changing this type at the same time. Try again.",
    pt: "Outras chamadas estão alterando este tipo ao mesmo tempo. Tente de novo.",
  },
} satisfies ErrorMessages;
