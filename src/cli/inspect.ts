import type { Recado } from "../client/index.js";
import type { Report } from "./output.js";

export async function inspect(client: Recado, id: string, report: Report): Promise<void> {
  const inspection = await client.endpoints.inspect(id.trim());
  const lines = Object.entries(inspection).map(
    ([name, value]) => `${name.padEnd(22)}${value ?? "-"}`,
  );
  report(inspection, lines.join("\n"));
}
