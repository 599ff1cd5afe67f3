/** Yields each page of a search of the tenant's archive, to its end. */
export async function* archivePages(worker, secrets, tenant, query) {
  const headers = {
    authorization: `Bearer ${secrets.ADMIN_TOKEN}`,
    "recado-tenant": tenant.id,
    "recado-environment": "live",
  };
  const params = new URLSearchParams(query);
  for (;;) {
    const response = await fetch(`${worker.url}/v1/archive/events?${params}`, { headers });
    if (!response.ok) throw new Error(`The archive answered ${await response.text()}`);
    const { data, next_cursor } = await response.json();
    yield data;
    if (next_cursor === null) return;
    params.set("cursor", next_cursor);
  }
}
