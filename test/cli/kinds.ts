/** Returns the settings of an `s3` endpoint whose bucket is at a loopback URL. */
export const bucketAt = (url) => ({
  url,
  kind: "s3",
  auth: { type: "aws", access_key_id: "id", secret_access_key: "secret-key", region: "auto" },
});
