import { vi } from "vitest";
import { ExpiringMap } from "../../src/lib/expiring-map.js";

/** Makes a change as another isolate would: this one's caches don't hear of it. */
export async function inAnotherIsolate(change) {
  const spies = ["clear", "delete", "deleteWhere"].map((method) =>
    vi.spyOn(ExpiringMap.prototype, method).mockImplementation(() => {}),
  );
  try {
    return await change();
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
