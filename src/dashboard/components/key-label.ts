import type { Key } from "../../contract/keys.js";

export const maskedKey = ({ environment, last4 }: Key): string => `hk_${environment}_sec_…${last4}`;

export function keyLabel(key: Key): string {
  return key.name ? `${key.name} (${maskedKey(key)})` : maskedKey(key);
}
