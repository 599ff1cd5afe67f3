import { createCipheriv, createHash, pbkdf2Sync, randomBytes, randomUUID } from "node:crypto";
import { S3 } from "@aws-sdk/client-s3";
import { beforeAll } from "vitest";
import { awsKey, policyAllowing, REGION, sdkSettings, signedCall } from "./aws-keys.js";
import { serverProgram } from "./program.js";

/** The secret has a `/` and a `+`, as many of AWS's do. */
const newKey = () =>
  awsKey(randomBytes(8).toString("hex"), `a/b+${randomBytes(16).toString("hex")}`);

const PBKDF2_AND_AES_GCM = 2;
const LAST_FRAGMENT = 0x80;

/** MinIO's admin API takes a new key only in this form, encrypted under the caller's secret. */
function encrypted(text, secret) {
  const [salt, nonce] = [randomBytes(32), randomBytes(8)];
  const key = pbkdf2Sync(secret, salt, 8192, 32, "sha256");
  function fragment(number, plain, associated) {
    const cipher = createCipheriv("aes-256-gcm", key, Buffer.of(...nonce, number, 0, 0, 0));
    cipher.setAAD(associated);
    return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }
  const associated = Buffer.of(LAST_FRAGMENT, ...fragment(0, "", Buffer.of()));
  return Buffer.concat([salt, Buffer.of(PBKDF2_AND_AES_GCM), nonce, fragment(1, text, associated)]);
}

/** Runs MinIO, which checks every signature, region and policy, for the tests of one file. */
export function useMinio() {
  const minio = { url: "", adminKey: newKey(), keyAllowing, bucket };
  const { access_key_id: user, secret_access_key: password } = minio.adminKey;
  const start = serverProgram({ program: "minio", variable: "MINIO", packages: "minio-server" });
  beforeAll(async () => {
    minio.url = await start(["server", "--address", "127.0.0.1:0", "data"], {
      MINIO_ROOT_USER: user,
      MINIO_ROOT_PASSWORD: password,
      MINIO_SITE_REGION: REGION,
      // With these off, MinIO calls nobody and opens no second port.
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
      MINIO_BROWSER: "off",
    });
  });

  /** Returns a new key, whose policy allows nothing else. */
  async function keyAllowing(action, resource) {
    const key = newKey();
    const account = {
      accessKey: key.access_key_id,
      secretKey: key.secret_access_key,
      policy: policyAllowing([action], [resource]),
    };
    const body = encrypted(JSON.stringify(account), password);
    const headers = { "x-amz-content-sha256": createHash("sha256").update(body).digest("hex") };
    const url = `${minio.url}/minio/admin/v3/add-service-account`;
    await signedCall(minio.adminKey, "s3", url, { method: "PUT", headers, body });
    return key;
  }

  /** Makes a bucket. Its `objects` reads every object, with AWS's SDK. */
  async function bucket() {
    const Bucket = randomUUID();
    const s3 = new S3({ ...sdkSettings(minio.url, minio.adminKey), forcePathStyle: true });
    await s3.createBucket({ Bucket });
    async function read({ Key }) {
      const { Body, ContentType, Metadata } = await s3.getObject({ Bucket, Key });
      return { Key, ContentType, Metadata, text: await Body.transformToString() };
    }
    async function objects() {
      const { Contents = [] } = await s3.listObjectsV2({ Bucket });
      return Promise.all(Contents.map(read));
    }
    return { url: `${minio.url}/${Bucket}`, arn: `arn:aws:s3:::${Bucket}`, objects };
  }

  return minio;
}
