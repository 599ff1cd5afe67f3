import { EXAMPLE_URL } from "../../destinations/sqs.js";
import { aws } from "./aws/aws.js";

export const sqs = aws({
  service: "Amazon SQS",
  names: { en: "SQS", "pt-BR": "SQS" },
  // Each message has its signature among its attributes.
  showsSigning: true,
  action: "sqs:SendMessage",

  arnOf({ url, partition, region }) {
    const [, account = "<ACCOUNT_ID>", queue = "<QUEUE_NAME>"] =
      /\/(\d{12})\/([\w.-]+)\/?$/.exec(url?.pathname ?? "") ?? [];
    return `arn:${partition}:sqs:${region}:${account}:${queue}`;
  },

  words: {
    en: {
      form: {
        url: "Queue URL",
        urlSteps: [
          "In AWS's SQS console, create a queue, or open one that you have. It may be standard or FIFO.",
          "Under “Details”, copy its URL, and paste it here.",
        ],
        urlHint: `Such as ${EXAMPLE_URL}.`,
        secretHint: "Only if the queue's consumer already has one. Otherwise one is made for you.",
        signings: {
          hmac: {
            label: "Shared secret (HMAC)",
            note: "The usual choice. The consumer keeps a secret.",
          },
          ed25519: {
            label: "Public key (Ed25519)",
            note: "The consumer checks with a public key, and has no secret to keep.",
          },
        },
        addedWithKey:
          "The endpoint was added. The queue's consumer can check each message with the public key on this page.",
      },
      permissions: {
        note: "It covers batches too. If the queue has its own KMS key, also allow kms:GenerateDataKey and kms:Decrypt on that key.",
      },
      secret: {
        intro:
          "Each message has a signature among its attributes, which the queue's consumer can check with this. It is shown only this once.",
      },
      endpoint: {
        publicKeyUse:
          "The queue's consumer checks each Ed25519 signature with it. It is not a secret.",
      },
      confirm: { signingHint: "Change it only if the queue's consumer can check the other kind." },
      endpointDone: {
        newKey: "A new key was made. Give the queue's consumer the public key below.",
      },
      delivery: { body: "Message body" },
      causes: {
        missing:
          "SQS has no such queue. Check the account and the name in the URL, and its region.",
      },
      script: { aboutPayload: "The payload becomes the message's body." },
    },
    "pt-BR": {
      form: {
        url: "URL da fila",
        urlSteps: [
          "No console do SQS da AWS, crie uma fila, ou abra uma que você já tenha. Ela pode ser padrão ou FIFO.",
          "Em “Detalhes”, copie a URL dela e cole-a aqui.",
        ],
        urlHint: `Como ${EXAMPLE_URL}.`,
        secretHint: "Só se o consumidor da fila já tiver um. Caso contrário, um novo será gerado.",
        signings: {
          hmac: {
            label: "Segredo compartilhado (HMAC)",
            note: "A escolha mais comum. O consumidor guarda um segredo.",
          },
          ed25519: {
            label: "Chave pública (Ed25519)",
            note: "O consumidor confere com uma chave pública, sem segredo para guardar.",
          },
        },
        addedWithKey:
          "O endpoint foi adicionado. O consumidor da fila pode conferir cada mensagem com a chave pública desta página.",
      },
      permissions: {
        note: "Ela vale também para os lotes. Se a fila tiver uma chave própria do KMS, permita ainda kms:GenerateDataKey e kms:Decrypt sobre essa chave.",
      },
      secret: {
        intro:
          "Cada mensagem traz uma assinatura nos atributos, que o consumidor da fila pode conferir com este segredo. Ele só é exibido desta vez.",
      },
      endpoint: {
        publicKeyUse:
          "O consumidor da fila confere cada assinatura Ed25519 com ela. Ela não é um segredo.",
      },
      confirm: { signingHint: "Só troque se o consumidor da fila souber conferir o outro tipo." },
      endpointDone: {
        newKey:
          "Uma nova chave foi gerada. Configure no consumidor da fila a chave pública abaixo.",
      },
      delivery: { body: "Corpo da mensagem" },
      causes: {
        missing: "O SQS não tem essa fila. Confira a conta, o nome e a região que estão na URL.",
      },
      script: { aboutPayload: "O payload vira o corpo da mensagem." },
    },
  },
});
