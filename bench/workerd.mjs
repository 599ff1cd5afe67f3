import { subscribe } from "node:diagnostics_channel";

// Miniflare doesn't expose its workerd, so it is picked from the children of this process.
const children = [];
subscribe("child_process", ({ process: child }) => children.push(child));

/** The process of the Worker that was started last. */
export const latestWorkerd = () =>
  children.findLast((child) => child.spawnfile.includes("workerd"));
