import type { PauseInput, Recado } from "../client/index.js";
import type { Report } from "./output.js";

export async function pause(client: Recado, input: PauseInput, report: Report): Promise<void> {
  const state = await client.admin.pause(input);
  report(
    { event: "paused", ...state },
    `The ${state.environment} environment is paused, since ${state.since}. Events are accepted, and wait for "recado resume --environment ${state.environment}".`,
  );
}

export async function resume(client: Recado, input: PauseInput, report: Report): Promise<void> {
  const state = await client.admin.resume(input);
  report(
    { event: "resumed", ...state },
    `The ${state.environment} environment is sending. Endpoints with a backlog start a few at a time.`,
  );
}
