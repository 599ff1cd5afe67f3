const REGION_IN_HOST =
  /(?:^|[.-])([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:queue\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws)$/;

export const R2_HOST = /\.r2\.cloudflarestorage\.com$/;
export const isR2 = ({ hostname }: URL): boolean => R2_HOST.test(hostname);

/** Returns the region that a URL's host names, if it does. */
export function regionAt(url: URL): string | undefined {
  return isR2(url) ? "auto" : REGION_IN_HOST.exec(url.hostname)?.[1];
}

/** China's and GovCloud's regions have ARNs of their own. */
export function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}
