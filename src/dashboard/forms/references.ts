/** People write order 1100 as `#1100`, but a reference may also really start with that sign. */
export function withoutNumberSign(reference: string | undefined): string[] {
  const bare = /^#\s*(\S.*)/.exec(reference ?? "")?.[1];
  return bare ? [bare] : [];
}
