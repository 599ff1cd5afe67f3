import type { ErrorMessages } from "./message.js";

/** Messages about backups and restores, which only the API and the CLI offer. */
export const backups = {
  tenantBeingRestored: (id: string) => ({
    en: `The tenant ${id} is being restored. Finish the restore first, or delete that tenant.`,
    pt: `A conta ${id} está sendo restaurada. Conclua a restauração primeiro, ou exclua essa conta.`,
  }),
  backupOfOtherKey: {
    en: "This backup's secrets were encrypted with another SECRETS_KEY. Set that key as SECRETS_KEY or SECRETS_KEY_PREVIOUS.",
    pt: "Os segredos deste backup foram cifrados com outra SECRETS_KEY. Defina essa chave como SECRETS_KEY ou SECRETS_KEY_PREVIOUS.",
  },
  backupTooNew: {
    en: "a later version of Recado made this backup; upgrade first",
    pt: "uma versão mais nova do Recado fez este backup; atualize primeiro",
  },
  alreadyRestored: {
    en: "This backup has already been restored here.",
    pt: "Este backup já foi restaurado aqui.",
  },
  otherRestoreUnfinished: {
    en: "A restore of another backup is unfinished here. Finish it, or restore into a new deployment.",
    pt: "A restauração de outro backup está incompleta aqui. Conclua-a, ou restaure em uma nova instalação.",
  },
  deploymentNotEmpty: {
    en: "This deployment has tenants of its own. Restore into a new one.",
    pt: "Esta instalação já tem contas. Restaure em uma nova.",
  },
  restoreNotStarted: {
    en: "no restore of this backup has been started",
    pt: "nenhuma restauração deste backup foi iniciada",
  },
  partOutOfOrder: {
    en: "belongs to a tenant that no earlier part began",
    pt: "pertence a uma conta que nenhuma parte anterior iniciou",
  },
  createdDuringRestore: (id: string) => ({
    en: `The tenant ${id} was created here during the restore. Delete it, then go on.`,
    pt: `A conta ${id} foi criada aqui durante a restauração. Exclua-a e continue.`,
  }),
  fullDuringRestore: (shard: string, tenant: string) => ({
    en: `${shard} is full, and ${tenant} is not whole yet. Raise the limit, or restore into a new deployment with more shards.`,
    pt: `${shard} está cheio, e ${tenant} ainda não está completa. Aumente o limite, ou restaure em uma nova instalação com mais shards.`,
  }),
  endpointIdClash: (tenant: string, shard: string) => ({
    en: `An endpoint of ${tenant} has the id of another tenant's in ${shard}. Delete that other tenant here and go on, or restore into more shards.`,
    pt: `Um endpoint de ${tenant} tem o id de um endpoint de outra conta em ${shard}. Exclua essa outra conta aqui e continue, ou restaure em mais shards.`,
  }),
} satisfies ErrorMessages;
