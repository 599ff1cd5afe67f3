import { z } from "zod";
import { Environment, Time } from "./common.js";

export const PauseInput = z.strictObject({ environment: Environment });
export type PauseInput = z.infer<typeof PauseInput>;

export const PauseState = z
  .object({
    environment: Environment,
    paused: z.boolean(),
    since: Time.nullable().describe("When the pause began."),
  })
  .meta({ id: "PauseState" });
export type PauseState = z.infer<typeof PauseState>;
