import { EXAMPLE_URL } from "../../destinations/eventbridge.js";
import { aws } from "./aws/aws.js";

export const eventbridge = aws({
  service: "Amazon EventBridge",
  names: { en: "EventBridge", "pt-BR": "EventBridge" },
  showsSigning: false,
  targetIn: ({ event_bus: bus }) => bus?.replace(/^arn:.*\//, ""),
  action: "events:PutEvents",

  arnOf({ options: { event_bus: bus = "<BUS_NAME>" }, partition, region }) {
    if (bus.startsWith("arn:")) return bus;
    return `arn:${partition}:events:${region}:<ACCOUNT_ID>:event-bus/${bus}`;
  },

  words: {
    en: {
      form: {
        url: "Regional URL",
        urlSteps: [
          "In AWS's EventBridge console, open “Event buses”. Create a bus, or open one that you have.",
          "Copy its ARN into “Event bus” below.",
          "The ARN names the bus's region. The URL is https://events.REGION.amazonaws.com, with that region in it.",
        ],
        urlHint: `Such as ${EXAMPLE_URL}.`,
        options: {
          event_bus: { label: "Event bus", hint: "Its ARN, or its name, such as default." },
          source: {
            label: "Source",
            hint: "A name of your choice for rules to match, such as com.example.shop. Each event's type is its detail-type.",
          },
        },
      },
      permissions: {
        note: "Keep the bus named in it. AWS accepts and drops events for a bus that doesn't exist, so only this policy turns a misspelt name into an error.",
      },
      delivery: { body: "The event's detail" },
      causes: {
        refused:
          "EventBridge denied access. Check the bus's name, and that the key has the policy on the endpoint's page.",
        missing: "EventBridge has no such bus. Check its name, the URL and the region.",
      },
      script: { aboutPayload: "The payload becomes the event's detail, and must be an object." },
    },
    "pt-BR": {
      form: {
        url: "URL regional",
        urlSteps: [
          "No console do EventBridge da AWS, abra “Barramentos de eventos”. Crie um, ou abra um que você já tenha.",
          "Copie o ARN dele para “Barramento de eventos”, abaixo.",
          "O ARN traz a região do barramento. A URL é https://events.REGIAO.amazonaws.com, com essa região.",
        ],
        urlHint: `Como ${EXAMPLE_URL}.`,
        options: {
          event_bus: {
            label: "Barramento de eventos",
            hint: "O ARN ou o nome dele, como default.",
          },
          source: {
            label: "Origem (source)",
            hint: "Um nome à sua escolha para usar nas regras, como com.example.shop. O tipo de cada evento é o detail-type dele.",
          },
        },
      },
      permissions: {
        note: "Mantenha nela o nome do barramento. A AWS aceita e descarta os eventos de um barramento que não existe, então só esta política faz um nome errado virar erro.",
      },
      delivery: { body: "O detail do evento" },
      causes: {
        refused:
          "O EventBridge negou o acesso. Confira o nome do barramento e se a chave tem a política da página do endpoint.",
        missing: "O EventBridge não tem esse barramento. Confira o nome, a URL e a região.",
      },
      script: { aboutPayload: "O payload vira o detail do evento, e precisa ser um objeto." },
    },
  },
});
