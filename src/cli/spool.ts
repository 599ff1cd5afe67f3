import { randomUUID } from "node:crypto";
import { appendFileSync, createReadStream, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { linesOf } from "./lines.js";
import { CliError } from "./output.js";

function onDisk<Result>(act: () => Result): Result {
  try {
    return act();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new CliError(
      `Nothing was sent. The checked events can't be kept in ${tmpdir()} (${code}). Set TMPDIR to a folder with room for them.`,
    );
  }
}

/** Keeps a list of JSON values on disk, to be read once. */
export class Spool<Item> implements AsyncIterable<Item> {
  length = 0;
  readonly #fd: number;

  constructor() {
    const path = join(tmpdir(), `recado-${randomUUID()}`);
    this.#fd = onDisk(() => openSync(path, "wx+", 0o600));
    // Once unlinked, the file disappears with the process, however that ends.
    unlinkSync(path);
  }

  push(item: Item): void {
    onDisk(() => appendFileSync(this.#fd, `${JSON.stringify(item)}\n`));
    this.length++;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    for await (const line of linesOf(createReadStream("", { fd: this.#fd, start: 0 })))
      yield JSON.parse(line.toString());
  }
}
