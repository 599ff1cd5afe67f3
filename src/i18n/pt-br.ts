import type { ProblemCode } from "../contract/problem.js";
import type { Phrases } from "./phrasebook.js";

/** Zod's own Portuguese keeps signs such as `>=` and the names of JavaScript's types. */
const ZOD: Phrases = {
  "Invalid input": "não é um valor válido",
  "Invalid input: expected {value}": "deve ser {value}",
  "Invalid input: expected {type}, received {other}": "deve ser {*type}",
  "Invalid option: expected one of {values}": "deve ser um destes valores: {values}",
  "Invalid email address": "deve ser um e-mail, como nome@example.com",
  "Too small: expected string to have >=1 characters": "não pode ficar em branco",
  "Too small: expected string to have >={min} characters": "deve ter pelo menos {min} caracteres",
  "Too big: expected string to have <={max} characters": "deve ter no máximo {max} caracteres",
  "Too small: expected array to have >=1 items": "informe pelo menos um item",
  "Too small: expected array to have >={min} items": "informe pelo menos {min} itens",
  "Too big: expected array to have <={max} items": "informe no máximo {max} itens",
  "Too small: expected {type} to be >={min}": "deve ser no mínimo {min}",
  "Too small: expected {type} to be >{min}": "deve ser maior que {min}",
  "Too big: expected {type} to be <={max}": "deve ser no máximo {max}",
  "Too big: expected {type} to be <{max}": "deve ser menor que {max}",
  string: "um texto",
  number: "um número",
  int: "um número inteiro",
  boolean: "true ou false",
  array: "uma lista",
  object: "um objeto JSON",
  record: "um objeto JSON",
};

const BODIES: Phrases = {
  "Send Content-Type: application/json, uncompressed.":
    "Envie Content-Type: application/json, sem compressão.",
  "The body is over {max} bytes. Send less in one request.":
    "O corpo passa de {max} bytes. Envie menos dados em cada requisição.",
  "The body is not valid UTF-8. Encode it as UTF-8.":
    "O corpo não está em UTF-8 válido. Codifique-o em UTF-8.",
  "The body is not valid JSON: {cause}": "O corpo não é um JSON válido: {*cause}.",
  "is not valid JSON: {cause}": "não é um JSON válido: {*cause}",
  "is nested over {max} levels deep; flatten it":
    "tem mais de {max} níveis de aninhamento; simplifique a estrutura",
  "is {size} bytes, over the limit of {max}; send ids, not whole records":
    "tem {size} bytes, acima do limite de {max}; envie ids, e não registros inteiros",

  // The causes that JSON.parse gives.
  "Unexpected end of JSON input": "o texto termina antes do esperado",
  "Unexpected token '{sign}', {excerpt} is not valid JSON":
    "caractere inesperado '{sign}' em {excerpt}",
  "{fault} JSON at position {position} (line {line} column {column})":
    "erro de sintaxe na linha {line}, coluna {column}",
};

const FIELDS: Phrases = {
  "and {count} more": "e mais {count}",
  "is required": "é obrigatório",
  "unknown field; remove it or check its spelling":
    "campo desconhecido; remova-o ou confira a grafia",
  "has {count} fields; send only those that it takes":
    "tem {count} campos; envie apenas os que são aceitos",
  "belongs to another endpoint, or to a deleted one":
    "pertence a outro endpoint, ou a um que foi excluído",
  "appears twice; send it once": "aparece duas vezes; envie apenas uma",
  "is not allowed as a key": "não pode ser usado como chave",
  "must not be empty": "não pode ficar em branco",
  "must be valid Unicode text": "deve ser um texto Unicode válido",
  "must be one line of printable text": "deve ter uma só linha, sem caracteres de controle",
  "must be a JSON object": "deve ser um objeto JSON",
  "must be an ISO 8601 time with a zone, such as 2026-08-15T14:02:55Z":
    "deve ser uma data e hora ISO 8601 com fuso, como 2026-08-15T14:02:55-03:00",
  "must fall in the years 0000 to 9999, in UTC": "deve estar entre os anos 0000 e 9999, em UTC",
  "must not be before since": "não pode ser anterior ao início do período",
  "no item has this id, or it was pruned; start again without a cursor":
    "nenhum item tem este id, ou ele já expirou; recomece sem o cursor",
  "events after this one were pruned; reconcile, then start again without a cursor":
    "eventos posteriores a este já expiraram; concilie os seus dados e recomece sem o cursor",
};

const ACCESS: Phrases = {
  "Send the header Authorization: Bearer <key>.":
    "Envie o cabeçalho Authorization: Bearer <chave>.",
  "The key is unknown or was revoked.": "A chave não existe ou foi revogada.",
  "This needs {credential}.": "Esta ação exige {*credential}.",
  "a key with the scope {scope}": "uma chave com o escopo {scope}",
  ADMIN_TOKEN: "o ADMIN_TOKEN",
  "required with this credential": "é obrigatório com esta credencial",
  "required, as test or live": "é obrigatório, com o valor test ou live",
  "this key belongs to another tenant": "esta chave pertence a outra conta",
  "this key belongs to {environment}": "esta chave pertence ao ambiente de {*environment}",
  "{tenant} needs ADMIN_TOKEN or a key of its own":
    "{tenant} exige o ADMIN_TOKEN ou uma chave própria",
  test: "teste",
  live: "produção",

  "Too many {actions} in the last minute. Wait, then retry.":
    "O limite de {*actions} por minuto foi atingido. Aguarde e tente de novo.",
  tests: "testes",
  resends: "reenvios",
  recoveries: "recuperações",
  "dry runs": "simulações",
  "sign-ins": "acessos",
  "long lists": "listas longas",

  "No such job. One is kept for 30 days after it ends.":
    "Esta tarefa não existe. Uma tarefa fica guardada por 30 dias depois de terminar.",
  "No such route. See /docs.": "Esta rota não existe. Consulte /docs.",
  "No such {thing}. Check the id, the tenant and the environment.":
    "{*thing} não existe. Confira o id, a conta e o ambiente.",
  tenant: "Esta conta",
  endpoint: "Este endpoint",
  event: "Este evento",
  delivery: "Esta entrega",
  key: "Esta chave",
  page: "Esta página",
};

const ADDRESSES: Phrases = {
  "must be a full URL, such as https://example.com/webhooks":
    "deve ser uma URL completa, como https://example.com/webhooks",
  "must start with https://": "deve começar com https://",
  "must name a host, not an IP address": "deve ter um domínio, e não um endereço IP",
  "must name a public host": "deve ter um domínio público",
  "must use port 443": "deve usar a porta 443",
  "must not hold credentials; send them as a header":
    "não pode conter usuário e senha; envie-os em um cabeçalho",
  "{host} does not resolve; check its DNS records":
    "o domínio {host} não foi encontrado; confira os registros de DNS",
  "{host} resolves to an address that is not public":
    "o domínio {host} aponta para um endereço que não é público",
};

const FILTERS: Phrases = {
  "must be keys joined by dots, such as order.status":
    "deve ter chaves separadas por pontos, como order.status",
  "must be a path within data, such as order.status, and can't start with $":
    "deve ser um caminho dentro dos dados, como order.status, e não pode começar com $",
  "may be at most {max} keys deep": "pode ter no máximo {max} chaves",
  "may hold at most {max} indexes": "pode ter no máximo {max} índices",
  "can't be a list; use $in": "não pode ser uma lista; use $in",
  "is too large to compare exactly": "é grande demais para ser comparado com exatidão",
  "must be a string, a number, true, false or null":
    "deve ser um texto, um número, true, false ou null",
  "must be a value, or hold an operator": "deve ser um valor ou conter um operador",
  "is not an operator; use a dotted path, or one of {operators}":
    "não é um operador; use um caminho com pontos ou um destes: {operators}",
  "name at least one value": "informe pelo menos um valor",
  "must be a number or a string": "deve ser um número ou um texto",
  "holds at most {max} paths": "aceita no máximo {max} caminhos",
  "may be at most {max} characters of JSON": "pode ter no máximo {max} caracteres de JSON",
};

const BRAND: Phrases = {
  "{setting} must be {rule}.": "{setting} deve ser {*rule}.",
  "one line of 60 characters at most": "uma linha de até 60 caracteres",
  "a colour in hex, such as #0a7d55": "uma cor em hexadecimal, como #0a7d55",
  "the https URL of an image": "a URL https de uma imagem",
  "https origins with no path or wildcard, separated by spaces, such as https://panel.example.com":
    "uma lista de origens https, sem caminho nem curinga, separadas por espaços, como https://painel.example.com",
};

const ENDPOINTS: Phrases = {
  "An earlier try is still under way. Retry shortly.":
    "Uma tentativa anterior ainda está em andamento. Tente de novo em instantes.",
  "holds at most {max} headers": "aceita no máximo {max} cabeçalhos",
  "holds at most 50 strings": "aceita no máximo 50 textos",
  "holds at most {max} channels": "aceita no máximo {max} canais",
  "was used for a different request; send the same request, or a new key":
    "já foi usada em outra requisição; repita a mesma requisição ou use uma chave nova",
  "this tenant's profile signs with HMAC only": "o perfil desta conta só assina com HMAC",
  "must be whsk_ followed by an Ed25519 private key in base64":
    "deve ser whsk_ seguido de uma chave privada Ed25519 em base64",
  "holds credentials, and so does the Authorization header; keep one of the two":
    "contém usuário e senha, e o cabeçalho Authorization também; mantenha só um dos dois",
  "has a colon in its user, which Basic authentication can't carry":
    "tem dois-pontos no usuário, o que a autenticação Basic não permite",
  "is taken by {id}; choose another": "já é usado por {id}; escolha outro",
  "is for the test environment only, since a receiver would take it for real":
    "só vale no ambiente de teste, pois o destino o tomaria por um evento real",
  "has no example in the catalog": "não tem exemplo no catálogo",
  "must be a JSON object, unless the tenant's policy has envelope: none":
    "deve ser um objeto JSON, a menos que a política da conta tenha envelope: none",
  'name at least one, or "*"': 'informe pelo menos um tipo, ou "*"',
  "must be *, a group such as order.*, or an exact type":
    "deve ser *, um grupo como order.* ou um tipo exato",
  "is not a valid header name": "não é um nome de cabeçalho válido",
  "must be printable ASCII, with no line break":
    "deve ter apenas caracteres ASCII, sem acentos nem quebras de linha",
  "Recado or HTTP sets this header; use another name": "é um cabeçalho reservado; use outro nome",
  "appears twice; header names ignore case":
    "aparece duas vezes; nomes de cabeçalho não diferenciam maiúsculas de minúsculas",
  "is masked; send its real value": "está mascarado; informe o valor real",
  "stored values are not sent to another origin; send them again, or {} for none":
    "os valores guardados não são enviados a outra origem; informe-os de novo, ou {} para removê-los",
  "must be 1 when ordering is strict": "deve ser 1 quando a ordem é estrita",
  "must be whsec_ followed by base64": "deve ser whsec_ seguido de base64",
  "The {environment} environment may have {limit} endpoints. Delete one first.":
    "O limite de endpoints no ambiente de {*environment} é {limit}. Exclua um antes de criar outro.",
  "{count} secrets are live already. Call finish-rotation first.":
    "Já há {count} segredos em uso. Conclua a rotação em andamento primeiro.",
  "The secret has been rotated again, so nothing was finished. Check that your server has the newest one first.":
    "O segredo foi rotacionado de novo, então nada foi concluído. Confira antes se o seu servidor já tem o mais novo.",
  "The endpoint or its tenant is being changed by another call. Retry.":
    "O endpoint ou a conta está sendo alterado por outra chamada. Tente de novo.",
};

const EVENTS: Phrases = {
  "must be dot-separated words of A-Za-z0-9_-:/, such as order.paid":
    "deve ter palavras de A-Za-z0-9_-:/ separadas por ponto, como order.paid",
  "This event was withdrawn, and its data is erased.":
    "Este evento foi retirado, e os seus dados foram apagados.",
  "This delivery's event was withdrawn, and can't be sent again.":
    "O evento desta entrega foi retirado e não pode ser enviado de novo.",
  "This delivery's endpoint was deleted.": "O endpoint desta entrega foi excluído.",
  "This delivery is {status}; only a pending one can be canceled.":
    "Esta entrega já terminou; só uma entrega pendente pode ser cancelada.",
};

const TENANTS: Phrases = {
  "must be 1 to 64 of A-Za-z0-9_.:- and start with a letter or digit":
    "deve ter de 1 a 64 caracteres entre A-Za-z0-9_.:- e começar com letra ou dígito",
  "must be words joined by -, such as X-Acme": "deve ter palavras unidas por -, como X-Acme",
  "{tenant} is built in and fixed": "a conta {tenant} é do próprio Recado e não pode ser alterada",
  "a secret of {endpoint} must {rule}; rotate it and finish the rotation first":
    "este perfil não aceita um segredo de {endpoint}; rotacione-o e conclua a rotação primeiro",
  "can't change while deliveries are pending; wait for them or cancel them":
    "não pode mudar enquanto houver entregas pendentes; aguarde-as ou cancele-as",
  "This tenant is being deleted. Its id is free once that is done.":
    "Esta conta está sendo excluída. O id ficará livre quando a exclusão terminar.",
  "a secret of {endpoint} is an Ed25519 key, which this profile can't sign with; rotate it and finish the rotation first":
    "{endpoint} assina com Ed25519, que este perfil não aceita; rotacione o segredo para HMAC e conclua a rotação primeiro",
  "This tenant is being deleted.": "Esta conta está sendo excluída.",
  "Another move of this tenant is under way. Wait for its job to end.":
    "Esta conta já está sendo movida. Aguarde o fim dessa tarefa.",
  "A move needs the KEEPERS binding. Add it to wrangler.toml, and deploy.":
    "Para mover uma conta é preciso o binding KEEPERS. Adicione-o ao wrangler.toml e faça o deploy.",
  "no such shard; there are {names}": "este shard não existe; os que existem são {names}",
  "the tenant is there already": "a conta já está nesse shard",
  "is unreachable: {cause}": "esse shard não responde; escolha outro ou tente mais tarde ({cause})",
  "has no room: it holds {size} of {limit} bytes, and the tenant needs about {needed}":
    "esse shard não tem espaço para esta conta; escolha outro ou adicione um",
  "no such tenant in {environment}": "esta conta não existe no ambiente de {*environment}",
  "no such tenant; create it first": "esta conta não existe; crie-a primeiro",
  "a platform key belongs to no tenant; remove tenant_id or kind":
    "uma chave de plataforma não pertence a nenhuma conta; remova tenant_id ou kind",
  "tenants:write is for platform keys only, and so is monitor:read":
    "tenants:write e monitor:read são apenas para chaves de plataforma",
  "must be a tenant's key with webhooks:read, or ADMIN_TOKEN":
    "deve ser uma chave de conta com webhooks:read, ou o ADMIN_TOKEN",
};

const FAULTS: Phrases = {
  "The shard {name} is unavailable: {why}.": "O shard {name} está indisponível: {why}.",
  "its query failed": "a consulta falhou",
  "it did not answer in time": "ele não respondeu a tempo",
  "The change may or may not have been stored. Retry; for a publish, keep the idempotency key.":
    "O banco de dados não respondeu, e a alteração pode ou não ter sido salva. Tente de novo; ao publicar, mantenha a chave de idempotência.",
  "The URL's host could not be checked, and nothing was saved. Retry.":
    "Não foi possível verificar o domínio da URL, e nada foi salvo. Tente de novo.",
  "The operator must set SECRETS_KEY or SECRETS_KEY_PREVIOUS to the key that encrypted it. If that key is lost, rotate with overlap_seconds 0.":
    "Um segredo guardado não pôde ser decifrado. O operador deve definir SECRETS_KEY ou SECRETS_KEY_PREVIOUS com a chave que o cifrou. Se ela foi perdida, rotacione com overlap_seconds 0.",
  "The change is stored, but may not have taken effect yet. Repeat the request.":
    "A alteração foi salva, mas pode ainda não estar valendo. Repita a requisição.",
  "The tenant is being moved or changed, which takes a few seconds. Retry; for a publish, keep the idempotency key.":
    "A conta está sendo movida ou alterada, o que leva alguns segundos. Tente de novo; ao publicar, mantenha a chave de idempotência.",
  "The cause is in the Worker's log, under this request id.":
    "Ocorreu um erro interno. A causa está no log do Worker, sob o id desta requisição.",
};

const SETTINGS: Phrases = {
  "The {name} binding is missing: add it to wrangler.toml. A section such as [env.staging] inherits no binding.":
    "Falta o binding {name}: inclua-o no wrangler.toml. Uma seção como [env.staging] não herda bindings.",
  '{name} is missing or shorter than {min} characters: run "wrangler secret put {again}".':
    '{name} não foi definido ou tem menos de {min} caracteres: execute "wrangler secret put {name}".',
  "DEFAULT_PROFILE must be one of {values}.":
    "DEFAULT_PROFILE deve ser um destes valores: {values}.",
  "LOCATION_HINT must be one of {values}.": "LOCATION_HINT deve ser um destes valores: {values}.",
  "PLAN must be free or paid.": "PLAN deve ser free ou paid.",
  "SHARD_LIMIT_MB must be a number of megabytes, above 0.":
    "SHARD_LIMIT_MB deve ser um número de megabytes, maior que 0.",
  "PUBLIC_URL must be an origin with no path, such as https://webhooks.example.com.":
    "PUBLIC_URL deve ser uma origem sem caminho, como https://webhooks.example.com.",
  "EMAIL_FROM is set, but there is no EMAIL binding.":
    "EMAIL_FROM foi definido, mas falta o binding EMAIL.",
};

export const PORTUGUESE: Phrases = {
  ...ZOD,
  ...BODIES,
  ...FIELDS,
  ...ACCESS,
  ...ADDRESSES,
  ...FILTERS,
  ...BRAND,
  ...ENDPOINTS,
  ...EVENTS,
  ...TENANTS,
  ...FAULTS,
  ...SETTINGS,
};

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
