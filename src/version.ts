/** The same as in package.json, which a test checks. The Worker has no file to read it from. */
export const VERSION = "0.2.0";
