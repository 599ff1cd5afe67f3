import { vi } from "vitest";

export const logs: string[] = [];

export function captureLogs() {
  logs.length = 0;
  for (const level of ["info", "warn", "error"]) {
    vi.spyOn(console, level).mockImplementation((line) => logs.push(line));
  }
}

export const logged = (event) =>
  logs.map((line) => JSON.parse(line)).filter((line) => line.event === event);
