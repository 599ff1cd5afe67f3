import { AwsClient } from "aws4fetch";

export const REGION = "sa-east-1";

/** Returns a key in the form of an endpoint's `auth`. */
export const awsKey = (access_key_id, secret_access_key) => ({
  type: "aws",
  access_key_id,
  secret_access_key,
  region: REGION,
});

const credentialsOf = (key) => ({
  accessKeyId: key.access_key_id,
  secretAccessKey: key.secret_access_key,
});

/** With all of these given, AWS's SDK asks no metadata address for anything. */
export const sdkSettings = (endpoint, key) => ({
  endpoint,
  region: REGION,
  credentials: credentialsOf(key),
  defaultsMode: "standard",
});

/** Makes a call for which no client of the SDK is installed, and returns the answer's text. */
export async function signedCall(key, service, url, request) {
  const client = new AwsClient({ ...credentialsOf(key), region: REGION, service, retries: 0 });
  const response = await client.fetch(url, request);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text;
}

export const policyAllowing = (Action, Resource) => ({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action, Resource }],
});
