export const en = {
  auth: {
    titles: { oauth2: "OAuth 2.0", aws: "Access key" },
    labels: {
      token_url: "Token URL",
      client_id: "Client id",
      client_secret: "Client secret",
      scopes: "Scopes",
      audience: "Audience",
      client_auth: "Send the id and the secret",
      access_key_id: "Access key id",
      secret_access_key: "Secret access key",
      region: "Region",
    },
    clientAuths: { basic: "In a header (Basic)", post: "In the request's body" },
    oauthLegend: "Client credentials",
    oauthHint:
      "Only if your server asks for an access token. One is fetched with these, and sent as a Bearer token.",
    tokenUrlHint: "Such as https://auth.example.com/oauth/token.",
    scopesHint: "Optional. Separated by spaces or commas.",
    audienceHint: "Optional. Some token servers ask for it.",
    remove: "Stop using OAuth, and erase these credentials",
    secretHint: "It is stored encrypted, and won't be shown again.",
    keepsSecret:
      "Leave it empty to keep the stored one. Type it again if its id changes, or if a URL moves to another server.",
    secretsLeftOut:
      "The secrets and headers that you had typed were for another destination, so they were cleared.",
    regionHint: "Such as sa-east-1. Leave it empty if the URL names it.",
    howToGetKey: "How to get a key",
    keySteps: [
      "In AWS's IAM console, create a user for this endpoint alone, with no access to the console.",
      "Add an inline policy to the user, and paste the JSON below into it.",
      "Under “Security credentials”, create an access key. Copy its id and its secret here.",
    ],
  },
  permissions: {
    title: "What its key must be allowed",
    intro: "This IAM policy is all that the key needs.",
    placeholders: "Replace what is between < and >.",
    fillIn: "Fill in the ARN",
    note: "",
    withoutPolicy: "",
  },
  keyCauses: {
    unknownKey: "The access key is unknown there, or no longer active. Check its id.",
    wrongSecret:
      "The secret doesn't match the access key's id. Edit the endpoint, and type it again.",
    wrongRegion: "The region is wrong. Correct it in the endpoint's settings, and in its URL.",
    encryption:
      "The KMS key that encrypts the events couldn't be used. Check that it is enabled, and that the access key is allowed kms:GenerateDataKey and kms:Decrypt on it.",
  },
};

export const ptBR: typeof en = {
  auth: {
    titles: { oauth2: "OAuth 2.0", aws: "Chave de acesso" },
    labels: {
      token_url: "URL do token",
      client_id: "Id do cliente",
      client_secret: "Segredo do cliente",
      scopes: "Escopos",
      audience: "Público (audience)",
      client_auth: "Enviar o id e o segredo",
      access_key_id: "Id da chave de acesso",
      secret_access_key: "Chave de acesso secreta",
      region: "Região",
    },
    clientAuths: { basic: "Em um cabeçalho (Basic)", post: "No corpo da requisição" },
    oauthLegend: "Credenciais do cliente",
    oauthHint:
      "Só se o seu servidor exigir um token de acesso. Ele é obtido com estes dados e enviado como Bearer.",
    tokenUrlHint: "Como https://auth.example.com/oauth/token.",
    scopesHint: "Opcional. Separados por espaço ou vírgula.",
    audienceHint: "Opcional. Alguns servidores de tokens o exigem.",
    remove: "Deixar de usar OAuth e apagar estas credenciais",
    secretHint: "Este valor é guardado com criptografia e não será exibido de novo.",
    keepsSecret:
      "Deixe em branco para manter o valor guardado. Digite-o de novo se o id mudar, ou se uma URL mudar de servidor.",
    secretsLeftOut:
      "Os segredos e cabeçalhos que você tinha digitado eram para outro destino, e por isso foram apagados.",
    regionHint: "Como sa-east-1. Deixe em branco se ela estiver na URL.",
    howToGetKey: "Como obter uma chave",
    keySteps: [
      "No console do IAM da AWS, crie um usuário só para este endpoint, sem acesso ao console.",
      "Adicione ao usuário uma política em linha e cole nela o JSON abaixo.",
      "Em “Credenciais de segurança”, crie uma chave de acesso. Copie para cá o id e a chave secreta.",
    ],
  },
  permissions: {
    title: "Permissões de que a chave precisa",
    intro: "Esta política do IAM é tudo de que a chave precisa.",
    placeholders: "Substitua o que está entre < e >.",
    fillIn: "Preencher o ARN",
    note: "",
    withoutPolicy: "",
  },
  keyCauses: {
    unknownKey: "A chave de acesso não é conhecida lá, ou não está mais ativa. Confira o id dela.",
    wrongSecret:
      "A chave secreta não corresponde ao id da chave de acesso. Edite o endpoint e digite-a de novo.",
    wrongRegion: "A região está errada. Corrija-a nas configurações do endpoint e na URL dele.",
    encryption:
      "Não foi possível usar a chave do KMS que criptografa os eventos. Verifique se ela está ativa e se a chave de acesso tem kms:GenerateDataKey e kms:Decrypt sobre ela.",
  },
};
