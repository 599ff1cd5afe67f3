import type { Environment } from "../common.js";
import { ENVIRONMENTS, type ErrorMessages, englishOnly } from "./message.js";

/** Messages about tenants and their policies. */
export const tenants = {
  badTenantId: {
    en: "must be 1 to 64 of A-Za-z0-9_.:- and start with a letter or digit",
    pt: "deve ter de 1 a 64 caracteres entre A-Za-z0-9_.:- e começar com letra ou dígito",
  },
  badHeaderPrefix: {
    en: "must be words joined by -, such as X-Acme",
    pt: "deve ter palavras unidas por -, como X-Acme",
  },
  tenantBuiltIn: (tenant: string) => ({
    en: `${tenant} is built in and fixed`,
    pt: `a conta ${tenant} é do próprio Recado e não pode ser alterada`,
  }),
  createTenantFirst: {
    en: "no such tenant; create it first",
    pt: "esta conta não existe; crie-a primeiro",
  },
  unknownTenant: (id: string) => englishOnly(`there is no tenant ${id}`),
  tenantBeingDeleted: {
    en: "This tenant is being deleted.",
    pt: "Esta conta está sendo excluída.",
  },
  tenantIdNotFreeYet: {
    en: "This tenant is being deleted. Its id is free once that is done.",
    pt: "Esta conta está sendo excluída. O id ficará livre quando a exclusão terminar.",
  },
  deliveriesPending: {
    en: "can't change while deliveries are pending; wait for them or cancel them",
    pt: "não pode mudar enquanto houver entregas pendentes; aguarde-as ou cancele-as",
  },
  tenantIdInUse: englishOnly("is in use in the other environment, or being deleted"),
  tenantUidTaken: englishOnly("is taken; choose another"),
  uidIsTenantId: englishOnly("is the id of a tenant; choose another"),
  idIsApplicationUid: englishOnly("is the uid of an application; choose another"),
  managedThroughV1: englishOnly("This tenant was made through /v1, and is managed only there."),
  tenantNeedsLiveKey: englishOnly(
    "This tenant has a live key, endpoint or event, so only a live key can change it.",
  ),
  noTenantIn: (environment: Environment) => ({
    en: `no such tenant in ${environment}`,
    pt: `esta conta não existe no ambiente de ${ENVIRONMENTS[environment]}`,
  }),
} satisfies ErrorMessages;
