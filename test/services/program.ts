import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Each of these servers prints its address once it takes requests. */
const ADDRESS = /(http:\/\/127\.0\.0\.1:\d+)\s/;

/**
 * Returns a function that starts a server's program and gives its URL. The server ends after the
 * file's tests. The program comes from `variable` if that is set, and otherwise from PATH.
 */
export function serverProgram({ program, variable, packages }) {
  let stop;
  afterAll(() => stop?.());

  return (args, settings) => {
    const home = mkdtempSync(join(tmpdir(), "recado-"));
    // The server inherits nothing but PATH, so that it finds none of the developer's own keys or settings.
    const env = { PATH: process.env.PATH, HOME: home, ...settings };
    const command = process.env[variable] ?? program;
    const child = spawn(command, args, { cwd: home, env, stdio: ["ignore", "pipe", "pipe"] });
    const ended = once(child, "close").catch((error) => error);
    stop = async () => {
      child.kill("SIGKILL");
      await ended;
      rmSync(home, { recursive: true, force: true });
    };

    return new Promise((resolve, reject) => {
      let output = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (chunk) => {
          output += chunk;
          const [, url] = ADDRESS.exec(output) ?? [];
          if (url) resolve(url);
        });
      }
      const advice = `Install ${packages} from conda-forge, and put ${program} on PATH or in ${variable}.`;
      ended.then((cause) =>
        reject(new Error(`${command} did not start. ${advice}\n${output || cause}`)),
      );
    });
  };
}
