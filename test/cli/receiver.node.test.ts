import { expect, it, onTestFinished } from "vitest";
import { startReceiver } from "../../dist/cli/local/receiver.js";

it("sets no time after which the local receiver closes an idle connection", async () => {
  const receiver = await startReceiver(() => 200);
  onTestFinished(receiver.stop);

  const { headers } = await fetch(receiver.url, { method: "POST", body: "{}" });

  expect(headers.get("connection")).toBe("keep-alive");
  // Node announces that time in this header.
  expect(headers.get("keep-alive")).toBeNull();
});
