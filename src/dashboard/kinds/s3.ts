import { isR2 } from "../../destinations/aws/regions.js";
import { AMAZON_HOST, EXAMPLE_URL, foldersOf } from "../../destinations/s3.js";
import { WORDS } from "../words/index.js";
import { aws } from "./aws/aws.js";

/** Returns the bucket and the prefix's folders, or nothing if the URL doesn't tell them. */
function foldersAt(url: URL | null): string[] {
  const [host, bucket] = (url && AMAZON_HOST.exec(url.hostname)) ?? [];
  const folders = url && host && foldersOf(url);
  if (!folders) return [];
  return bucket ? [bucket, ...folders] : folders;
}

const BATCHES = {
  en: "Each request writes one object, with a line of JSON for each event. Without batches, each event is an object of its own.",
  pt: "Cada requisição grava um objeto, com uma linha de JSON por evento. Sem lotes, cada evento vira um objeto.",
};

export const s3 = aws({
  service: "S3 / R2",
  names: { en: "the store", "pt-BR": "armazenamento" },
  showsSigning: false,
  action: "s3:PutObject",

  arnOf({ url, partition }) {
    if (url && isR2(url)) return null;
    // IAM would read these characters in a prefix as wildcards or as a variable.
    const path = foldersAt(url)
      .join("/")
      .replace(/[*?$]/g, (sign) => `\${${sign}}`);
    return `arn:${partition}:s3:::${path || "<BUCKET>/<PREFIX>"}/*`;
  },

  words: {
    en: {
      form: {
        url: "Bucket URL",
        urlSteps: [
          "Create a bucket in Amazon S3, in Cloudflare R2 or in a compatible store, or choose one that you have.",
          "In S3, the URL is https://BUCKET.s3.REGION.amazonaws.com. In R2, copy “S3 API” from the bucket's settings.",
          "To keep the objects under a prefix, add it to the URL's path.",
        ],
        urlHint: `Such as ${EXAMPLE_URL}.`,
        batchWarning: BATCHES.en,
        batchesInUse: BATCHES.en,
      },
      auth: {
        regionHint: "Such as sa-east-1. Leave it empty if the URL names it, or is R2's.",
        keySteps: [
          ...WORDS.en.auth.keySteps,
          "For R2, skip those steps. Create an R2 API token with “Object Read & Write” for that bucket, and copy its access key id and secret here.",
        ],
      },
      permissions: {
        note: "If the bucket has its own KMS key, also allow kms:GenerateDataKey on that key.",
        withoutPolicy:
          "R2 has no IAM policy. The key must come from an R2 API token with “Object Read & Write” for this bucket.",
      },
      delivery: {
        body: "The object's content",
        batchItem: "Its line in the object",
        batchItemNote: "The object has a line of JSON for each event of the batch.",
      },
      causes: { missing: "The store has no such bucket. Check its name in the URL." },
      backlog: { strict: WORDS.en.backlog.strict },
      script: { aboutPayload: "The payload becomes the event's line in the object." },
    },
    "pt-BR": {
      form: {
        url: "URL do bucket",
        urlSteps: [
          "Crie um bucket no Amazon S3, no Cloudflare R2 ou em um serviço compatível, ou escolha um que você já tenha.",
          "No S3, a URL é https://BUCKET.s3.REGIAO.amazonaws.com. No R2, copie “S3 API” das configurações do bucket.",
          "Para guardar os objetos sob um prefixo, acrescente-o ao caminho da URL.",
        ],
        urlHint: `Como ${EXAMPLE_URL}.`,
        batchWarning: BATCHES.pt,
        batchesInUse: BATCHES.pt,
      },
      auth: {
        regionHint: "Como sa-east-1. Deixe em branco se ela estiver na URL, ou se a URL for do R2.",
        keySteps: [
          ...WORDS["pt-BR"].auth.keySteps,
          "No R2, pule esses passos. Crie um token de API do R2 com “Object Read & Write” para esse bucket, e copie para cá o id e a chave secreta dele.",
        ],
      },
      permissions: {
        note: "Se o bucket tiver uma chave própria do KMS, permita ainda kms:GenerateDataKey sobre essa chave.",
        withoutPolicy:
          "O R2 não tem política do IAM. A chave precisa vir de um token de API do R2 com “Object Read & Write” para este bucket.",
      },
      delivery: {
        body: "Conteúdo do objeto",
        batchItem: "A linha dele no objeto",
        batchItemNote: "O objeto tem uma linha de JSON para cada evento do lote.",
      },
      causes: { missing: "O armazenamento não tem esse bucket. Confira o nome dele na URL." },
      backlog: { strict: WORDS["pt-BR"].backlog.strict },
      script: { aboutPayload: "O payload vira a linha do evento no objeto." },
    },
  },
});
