import type { ErrorMessages } from "./message.js";

/** Messages about the archive. */
export const archive = {
  archiveNeedsBinding: {
    en: "needs the R2 binding ARCHIVE; add it to wrangler.toml and deploy",
    pt: "precisa do binding de R2 ARCHIVE; adicione-o ao wrangler.toml e faça o deploy",
  },
  archiveNotLonger: (retentionDays: number) => ({
    en: `must be more than retention_days, which is ${retentionDays}`,
    plain: `must be more than the retention, which is ${retentionDays}`,
    pt: `deve ser maior que a retenção, que é ${String(retentionDays).replace(".", ",")}`,
  }),
  retentionNotShorter: (archiveDays: number) => ({
    en: `must be less than archive_days, which is ${archiveDays}`,
    plain: `must be less than the archive's days, which are ${archiveDays}`,
    pt: `deve ser menor que os dias de arquivo, que são ${String(archiveDays).replace(".", ",")}`,
  }),
  archiveFault: {
    en: "R2 did not answer, or the binding ARCHIVE is missing. Nothing is lost. Repeat the request.",
    plain: "The archive did not answer. Nothing is lost. Try again.",
    pt: "O arquivo não respondeu. Nada foi perdido. Tente de novo.",
  },
  segmentUnreadable: (key: string, flaw: "missing" | "damaged", from: string, to: string) => ({
    en: `The archive's segment ${key} is ${flaw}. It held events from ${from} to ${to}.`,
    pt: `O segmento ${key} do arquivo está ${flaw === "missing" ? "ausente" : "danificado"}. Ele tinha eventos de ${from} a ${to}.`,
  }),
  resendNeedsPeriod: {
    en: "is required, since this id doesn't tell when its event was accepted",
    pt: "é obrigatório, pois este id não diz quando o evento foi aceito",
  },
  resendPeriodTooWide: {
    en: "starts a period that is too long to search at once; narrow it",
    pt: "inicia um período longo demais para uma só busca; reduza-o",
  },
  badArchiveCursor: {
    en: "must be the next_cursor of an earlier answer",
    pt: "deve ser o next_cursor de uma resposta anterior",
  },
} satisfies ErrorMessages;
