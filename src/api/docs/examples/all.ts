import { COMPAT_EXAMPLES } from "./compat.js";
import type { Examples } from "./example.js";
import { OPERATOR_EXAMPLES } from "./operator.js";
import { SVIX_EXAMPLES } from "./svix.js";
import { TENANT_EXAMPLES } from "./tenant.js";

/** test/api/docs/reference.verifiers.test.ts runs each of these, and fails for a route that has none. */
export const EXAMPLES: Examples = {
  ...TENANT_EXAMPLES,
  ...OPERATOR_EXAMPLES,
  ...COMPAT_EXAMPLES,
  ...SVIX_EXAMPLES,
};
