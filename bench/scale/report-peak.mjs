// Loaded ahead of a command, to tell its parent the most memory that it held, in KiB.
import { writeSync } from "node:fs";

process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)));
