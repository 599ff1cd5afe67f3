import type { ErrorMessage, ErrorMessages } from "./message.js";

/** Messages about shards, and about moving a tenant between them. */
export const sharding = {
  shardUnavailable: (name: string, why: string) => ({
    en: `The shard ${name} is unavailable: ${why}.`,
    pt: `O shard ${name} está indisponível: ${why}.`,
  }),
  shardFull: (name: string) => ({
    en: `The database ${name} is 95% full. The operator must move a tenant or shorten retention.`,
    pt: `O banco de dados ${name} está 95% cheio. O operador deve mover uma conta ou reduzir a retenção.`,
  }),
  tenantMoving: {
    en: "The tenant is being moved or changed, which takes a few seconds. Retry; for a publish, keep the idempotency key.",
    pt: "A conta está sendo movida ou alterada, o que leva alguns segundos. Tente de novo; ao publicar, mantenha a chave de idempotência.",
  },
  moveUnderWay: {
    en: "Another move of this tenant is under way. Wait for its job to end.",
    pt: "Esta conta já está sendo movida. Aguarde o fim dessa tarefa.",
  },
  tenantCannotMove: (tenant: string) => ({
    en: `${tenant} is built in, and stays in DB.`,
    pt: `A conta ${tenant} é do próprio Recado, e fica em DB.`,
  }),
  noSuchShard: (names: string) => ({
    en: `no such shard; there are ${names}`,
    pt: `este shard não existe; os que existem são ${names}`,
  }),
  alreadyInShard: { en: "the tenant is there already", pt: "a conta já está nesse shard" },
  shardUnreachable: (cause: string) => ({
    en: `is unreachable: ${cause}`,
    plain: `that shard doesn't answer, so choose another or try later (${cause})`,
    pt: `esse shard não responde; escolha outro ou tente mais tarde (${cause})`,
  }),
  shardHasNoRoom: (size: number, limit: number, needed: number) => ({
    en: `has no room: it holds ${size} of ${limit} bytes, and the tenant needs about ${needed}`,
    plain: "that shard has no room for this tenant; choose another, or add one",
    pt: "esse shard não tem espaço para esta conta; escolha outro ou adicione um",
  }),
  holdsForOtherShards: (cause: ErrorMessage) => ({
    en: `${cause.en} The change holds for the other shards, and reaches that one when it is back.`,
    pt:
      cause.pt &&
      `${cause.pt} A alteração vale para os outros shards, e chega a esse quando ele voltar.`,
  }),
} satisfies ErrorMessages;
