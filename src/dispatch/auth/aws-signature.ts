import { AwsV4Signer } from "aws4fetch";
import type { AwsKey } from "../../contract/auth.js";
import type { PreparedRequest } from "../../platform/objects.js";

/** Returns the headers that authorize a request, whose body and headers must not change afterwards. */
export type AwsSigner = (request: PreparedRequest) => Promise<Record<string, string>>;

/** The key's secret is in the clear. */
export function awsSigner(key: AwsKey, service: string): AwsSigner {
  // The library keeps each day's derived key here.
  const cache = new Map<string, ArrayBuffer>();
  return async ({ method, url, headers, body }) => {
    // AWS wants its own headers signed. The others are left out, since a proxy on the way may change them.
    const ofAws = Object.entries(headers).filter(([name]) => /^(x-amz-|content-md5$)/i.test(name));
    const signed = await new AwsV4Signer({
      method,
      url,
      headers: ofAws,
      body,
      accessKeyId: key.access_key_id,
      secretAccessKey: key.secret_access_key,
      region: key.region,
      service,
      cache,
    }).sign();
    const added = ["authorization", "x-amz-date"];
    return Object.fromEntries([...signed.headers].filter(([name]) => added.includes(name)));
  };
}
