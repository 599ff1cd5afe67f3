import { randomUUID } from "node:crypto";
import { SQS } from "@aws-sdk/client-sqs";
import { beforeAll } from "vitest";
import { awsKey, policyAllowing, sdkSettings, signedCall } from "./aws-keys.js";
import { serverProgram } from "./program.js";

/** It takes this many calls to make the first key. Every later call has its signature and its policy checked. */
const UNCHECKED_CALLS = 3;

/** Runs moto, which imitates SQS, EventBridge and IAM, for the tests of one file. */
export function useMoto() {
  const moto = { url: "", adminKey: awsKey("unchecked", "unchecked"), keyAllowing, queue };
  const start = serverProgram({
    program: "moto_server",
    variable: "MOTO_SERVER",
    packages: "moto, flask, flask-cors and jsonpath-ng",
  });
  beforeAll(async () => {
    moto.url = await start(["--host", "127.0.0.1", "--port", "0"], {
      INITIAL_NO_AUTH_ACTION_COUNT: String(UNCHECKED_CALLS),
      AWS_EC2_METADATA_DISABLED: "true",
    });
    moto.adminKey = await keyAllowing("*", "*");
  });

  /** Returns the key of a new user, whose policy allows nothing else. */
  async function keyAllowing(actions, resource) {
    const user = { Version: "2010-05-08", UserName: randomUUID() };
    const iam = (Action, fields) =>
      signedCall(moto.adminKey, "iam", moto.url, {
        headers: { "content-type": "application/x-www-form-urlencoded" },
        // moto writes a form again before it checks the signature, and then escapes each `*`.
        body: String(new URLSearchParams({ Action, ...user, ...fields })).replaceAll("*", "%2A"),
      });
    const PolicyDocument = JSON.stringify(policyAllowing(actions, resource));
    await iam("CreateUser");
    await iam("PutUserPolicy", { PolicyName: "only", PolicyDocument });
    const xml = await iam("CreateAccessKey");
    const textOf = (element) => new RegExp(`<${element}>([^<]+)`).exec(xml)[1];
    return awsKey(textOf("AccessKeyId"), textOf("SecretAccessKey"));
  }

  /** Makes a queue. Its `drain` takes out every message, with AWS's SDK, which checks each body's digest. */
  async function queue(Attributes = {}, name = randomUUID()) {
    const sqs = new SQS(sdkSettings(moto.url, moto.adminKey));
    const QueueName = Attributes.FifoQueue ? `${name}.fifo` : name;
    const { QueueUrl } = await sqs.createQueue({ QueueName, Attributes });
    const about = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["QueueArn"] });
    async function drain() {
      const { Messages = [] } = await sqs.receiveMessage({
        QueueUrl,
        MaxNumberOfMessages: 10,
        MessageAttributeNames: ["All"],
        MessageSystemAttributeNames: ["All"],
      });
      if (Messages.length === 0) return [];
      const Entries = Messages.map(({ MessageId: Id, ReceiptHandle }) => ({ Id, ReceiptHandle }));
      await sqs.deleteMessageBatch({ QueueUrl, Entries });
      return [...Messages, ...(await drain())];
    }
    return { url: QueueUrl, arn: about.Attributes.QueueArn, drain };
  }

  return moto;
}
