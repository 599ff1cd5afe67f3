import type { Environment } from "../common.js";
import { ENVIRONMENTS, type ErrorMessages } from "./message.js";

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
  unknownTenant: (id: string) => ({
    en: `there is no tenant ${id}`,
    pt: `a conta ${id} não existe`,
  }),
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
  tenantIdInUse: {
    en: "is in use in the other environment, or being deleted",
    pt: "está em uso no outro ambiente, ou sendo excluído",
  },
  tenantUidTaken: { en: "is taken; choose another", pt: "já está em uso; escolha outro" },
  uidIsTenantId: {
    en: "is the id of a tenant; choose another",
    pt: "é o id de uma conta; escolha outro",
  },
  idIsApplicationUid: {
    en: "is the uid of an application; choose another",
    pt: "é o uid de uma aplicação; escolha outro",
  },
  managedThroughV1: {
    en: "This tenant was made through /v1, and is managed only there.",
    pt: "Esta conta foi criada pela /v1, e só é gerenciada por lá.",
  },
  tenantNeedsLiveKey: {
    en: "This tenant has a live key, endpoint or event, so only a live key can change it.",
    pt: "Esta conta tem uma chave, um endpoint ou um evento de produção, então só uma chave de produção pode alterá-la.",
  },
  noTenantIn: (environment: Environment) => ({
    en: `no such tenant in ${environment}`,
    pt: `esta conta não existe no ambiente de ${ENVIRONMENTS[environment]}`,
  }),
} satisfies ErrorMessages;
