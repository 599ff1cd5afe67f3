import type { ProblemCode } from "../problem.js";

/** For a message that has no translation of its own. */
export const PORTUGUESE_BY_CODE: Record<ProblemCode, string> = {
  invalid_json: "O texto enviado não é um JSON válido.",
  invalid_request: "O valor enviado não é válido.",
  cursor_expired: "O cursor não existe ou expirou. Recomece sem ele.",
  unauthorized: "É necessária uma chave válida.",
  forbidden: "Esta chave não tem permissão para isso.",
  not_found: "O item pedido não existe.",
  conflict: "O estado atual não permite esta ação.",
  idempotency_conflict: "A chave de idempotência ou o id já foi usado em outra requisição.",
  event_withdrawn: "O evento foi retirado.",
  limit_reached: "Um limite foi atingido.",
  payload_too_large: "Os dados enviados são grandes demais.",
  unsupported_media_type: "O corpo deve ser JSON.",
  url_not_allowed: "O Recado não envia para esta URL.",
  schema_mismatch: "Os dados não seguem o schema do seu tipo.",
  rate_limited: "Há requisições demais. Aguarde e tente de novo.",
  internal_error: "Ocorreu um erro interno.",
  not_configured: "A configuração do Recado está incompleta ou incorreta.",
  storage_unavailable: "O banco de dados não respondeu. Tente de novo.",
  storage_full: "O banco de dados está cheio.",
  tenant_moving: "A conta está sendo movida para outro banco de dados. Tente de novo.",
  resolver_unavailable: "O servidor de DNS não respondeu. Tente de novo.",
  secret_unavailable: "Um segredo guardado não pôde ser decifrado.",
  dispatcher_unavailable: "O serviço de envio do endpoint não respondeu. Tente de novo.",
};
