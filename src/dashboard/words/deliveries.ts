import type { AttemptError, DeliveryStatus } from "../../contract/deliveries.js";

export const en = {
  status: {
    pending: "Pending",
    delivered: "Delivered",
    exhausted: "Failed",
    canceled: "Canceled",
  } as Record<DeliveryStatus, string>,
  deliveries: {
    status: "Status",
    event: "Event",
    reference: "Reference",
    endpoint: "Endpoint",
    result: "Last result",
    created: "Created",
    any: "Any",
    from: "From",
    to: "To",
    filter: "Filter",
    clear: "Clear",
    deletedEndpoint: "Deleted endpoint",
    notTried: "Not sent yet",
    emptyTitle: "No deliveries",
    empty:
      "Each event sent to an endpoint appears here. Send a test from an endpoint's page to see one.",
    noMatch: "Nothing matches these filters. Try fewer, or a longer period.",
    neverPublished: (reference: string) =>
      `No event with the reference “${reference}” is stored in this environment. Check the spelling, and whether you are in test or live.`,
    unsubscribed: (reference: string) =>
      `These events have the reference “${reference}”, but no endpoint was subscribed to them at the time:`,
  },
  delivery: {
    resend: "Resend",
    cancel: "Cancel delivery",
    body: "Request body",
    attempts: "Attempts",
    attempt: (number: number) => `Attempt ${number}`,
    noAttempts: "No attempt has been made yet.",
    onlyLast: (shown: number, count: number) => `The last ${shown} of ${count}.`,
    eventId: "Event id",
    id: "Delivery id",
    delivered: "Your server accepted this event.",
    exhausted: "This event didn't arrive, and no retry is left. Fix the cause, then press Resend.",
    canceled: "This delivery was canceled. Resend sends it after all.",
    orphaned: "This event didn't arrive, and its endpoint has been deleted.",
    held: "This event is being kept because the endpoint is disabled. Enable it to receive the event.",
    queued: "This event is in the queue to be sent.",
    retry: (when: string) => `It will be tried again: ${when}.`,
  },
  deliveryDone: {
    resent: "The delivery was queued again.",
    canceled: "The delivery was canceled.",
    published: "The event was published.",
    unmatched: "The event was published, but no endpoint is subscribed to its type.",
  },
  errors: {
    http_status: "Error response",
    redirect: "Redirected",
    timeout: "Timed out",
    connection: "No connection",
    dns: "Unknown host",
    blocked_address: "Address not allowed",
  } as Record<AttemptError, string>,
  causes: {
    http_status: "Your server answered with an error. Its response, and its own log, may say why.",
    redirect:
      "Your server answered with a redirect, which is never followed. Register the final URL.",
    timeout: "Your server didn't answer in time. Answer first, and do slow work afterwards.",
    connection:
      "No connection to your server could be made or kept. Check that it is up, and its firewall and certificate.",
    dns: "The URL's host name wasn't found. Check its spelling and its DNS records.",
    blocked_address:
      "Nothing was sent, because the URL leads to a private address or a port that isn't allowed.",
    refused:
      "Your server refused the request. Check that it has the current signing secret, and that the URL needs no login.",
    missing: "Your server has nothing at this URL that takes a POST. Check the path.",
    busy: "Your server said it gets too many requests. You can set a limit in the endpoint's settings.",
  },
};

export const ptBR: typeof en = {
  status: {
    pending: "Pendente",
    delivered: "Entregue",
    exhausted: "Falhou",
    canceled: "Cancelada",
  },
  deliveries: {
    status: "Status",
    event: "Evento",
    reference: "Referência",
    endpoint: "Endpoint",
    result: "Último resultado",
    created: "Criada em",
    any: "Todos",
    from: "De",
    to: "Até",
    filter: "Filtrar",
    clear: "Limpar",
    deletedEndpoint: "Endpoint excluído",
    notTried: "Ainda não enviada",
    emptyTitle: "Nenhuma entrega",
    empty:
      "Cada evento enviado a um endpoint aparece aqui. Envie um teste pela página de um endpoint para ver um.",
    noMatch: "Nada corresponde a estes filtros. Use menos filtros ou um período maior.",
    neverPublished: (reference) =>
      `Nenhum evento com a referência “${reference}” está guardado neste ambiente. Confira a grafia e se você está em teste ou em produção.`,
    unsubscribed: (reference) =>
      `Estes eventos têm a referência “${reference}”, mas nenhum endpoint estava inscrito neles na época:`,
  },
  delivery: {
    resend: "Reenviar",
    cancel: "Cancelar entrega",
    body: "Corpo da requisição",
    attempts: "Tentativas",
    attempt: (number) => `Tentativa ${number}`,
    noAttempts: "Nenhuma tentativa foi feita ainda.",
    onlyLast: (shown, count) => `As últimas ${shown} de ${count}.`,
    eventId: "Id do evento",
    id: "Id da entrega",
    delivered: "Seu servidor aceitou este evento.",
    exhausted:
      "Este evento não chegou, e as tentativas acabaram. Corrija a causa e clique em Reenviar.",
    canceled: "Esta entrega foi cancelada. Reenviar a envia mesmo assim.",
    orphaned: "Este evento não chegou, e o endpoint dele foi excluído.",
    held: "Este evento está guardado porque o endpoint está desativado. Ative-o para receber o evento.",
    queued: "Este evento está na fila de envio.",
    retry: (when) => `Haverá outra tentativa: ${when}.`,
  },
  deliveryDone: {
    resent: "A entrega voltou para a fila.",
    canceled: "A entrega foi cancelada.",
    published: "O evento foi publicado.",
    unmatched: "O evento foi publicado, mas nenhum endpoint recebe esse tipo.",
  },
  errors: {
    http_status: "Resposta de erro",
    redirect: "Redirecionamento",
    timeout: "Tempo esgotado",
    connection: "Sem conexão",
    dns: "Domínio não encontrado",
    blocked_address: "Endereço não permitido",
  },
  causes: {
    http_status:
      "Seu servidor respondeu com um erro. A resposta e o log dele podem dizer o motivo.",
    redirect:
      "Seu servidor respondeu com um redirecionamento, que nunca é seguido. Cadastre a URL final.",
    timeout:
      "Seu servidor não respondeu a tempo. Responda primeiro e faça o trabalho demorado depois.",
    connection:
      "Não foi possível abrir ou manter a conexão com o seu servidor. Verifique se ele está no ar, o firewall e o certificado.",
    dns: "O domínio da URL não foi encontrado. Confira a grafia e os registros DNS.",
    blocked_address:
      "Nada foi enviado, porque a URL leva a um endereço privado ou a uma porta não permitida.",
    refused:
      "Seu servidor recusou a requisição. Verifique se ele tem o segredo de assinatura atual e se a URL não exige login.",
    missing: "Seu servidor não tem nada nesta URL que aceite um POST. Confira o caminho.",
    busy: "Seu servidor disse que recebe requisições demais. Você pode definir um limite nas configurações do endpoint.",
  },
};
