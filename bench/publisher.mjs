import { Agent, request } from "node:http";

/** Its JSON is 1 KB. */
export const EVENT = {
  type: "order.paid",
  data: {
    order: { id: "ord_81", number: 2207, status: "paid", customer: { name: "Conceição" } },
    items: Array.from({ length: 9 }, (_, index) => ({
      sku: `vip-${index}`,
      cents: 8990,
      description: "x".repeat(55),
    })),
  },
};

export const SINGLE = JSON.stringify(EVENT);
const BATCH = JSON.stringify({ events: Array(100).fill(EVENT) });
// Idle connections are dropped here before a server can drop one under a request.
const agent = new Agent({ keepAlive: true, timeout: 2000 });

const refusal = (path, status) =>
  Object.assign(new Error(`${path} answered ${status}`), { status });

/** Posts with node:http, which takes less than fetch from the cores that the senders need. */
function poster(url, key) {
  const usual = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  return (path, body, further) =>
    new Promise((resolve, reject) => {
      const onResponse = (response) =>
        response
          .resume()
          .on("end", () =>
            response.statusCode === 202 ? resolve() : reject(refusal(path, response.statusCode)),
          );
      request(url + path, { method: "POST", headers: { ...usual, ...further }, agent }, onResponse)
        .on("error", reject)
        .end(body);
    });
}

/** `single` gives the path, the body and any further headers of each lone publish, and `batch` a body of 100 events. */
export function publisher(url, key, single = () => ["/v1/events", SINGLE], batch = () => BATCH) {
  const post = poster(url, key);
  return {
    async inBatches(count) {
      for (let sent = 0; sent < count; sent += 100) await post("/v1/events/batch", batch());
    },
    oneByOne(count, publishers) {
      let left = count;
      const work = async () => {
        while (left-- > 0) await post(...single());
      };
      return Promise.all(Array.from({ length: publishers }, work));
    },
  };
}
