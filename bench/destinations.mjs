// Measures what OAuth and SQS cost their own endpoints, and those that send plain webhooks.
import { measureOAuth } from "./destinations/oauth.mjs";
import { measureSqs } from "./destinations/sqs.mjs";
import { runScenarios } from "./scenarios.mjs";
import { measurePlain } from "./scripts/speed.mjs";

const SCENARIOS = { plain: measurePlain, oauth: measureOAuth, sqs: measureSqs };

await runScenarios(SCENARIOS, { against: { type: "string" } });
