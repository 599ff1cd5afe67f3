import { fieldProblem, type Problem } from "../../contract/problem.js";
import type { NewEvent } from "../../store/shard/publishing.js";
import type { Runtime } from "../context.js";
import type { ItemProblem } from "./item-problems.js";

/* The rules for `data` that can change, and so must not turn the replay of a stored event into an error. */

export interface Rendered {
  event: NewEvent;
  /** JSON text. */
  data: string;
}

export function refusalOfShape({ event, data }: Rendered): Problem | null {
  if (event.isBare || !data.startsWith("[")) return null;
  const detail = "must be a JSON object, unless the tenant's policy has envelope: none";
  return fieldProblem("invalid_request", "data", detail);
}

export async function findRefusals(_rt: Runtime, items: Rendered[]): Promise<ItemProblem[]> {
  return items.flatMap((item, index): ItemProblem[] => {
    const refusal = refusalOfShape(item);
    return refusal ? [[index, refusal]] : [];
  });
}
