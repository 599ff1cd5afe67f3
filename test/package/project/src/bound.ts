// A user's Worker, which is only compiled: the runtime's type for a service binding fits the client.
import { Recado } from "recado/client";

export function clientOf(env: { RECADO: Fetcher; RECADO_KEY: string }): Recado {
  return new Recado({ binding: env.RECADO, key: env.RECADO_KEY });
}
