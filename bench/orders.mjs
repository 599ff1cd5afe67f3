// Events that compress like real ones: the keys repeat, and every id, amount, name and time is fresh.
import { randomBytes, randomInt, randomUUID } from "node:crypto";

const WORDS =
  "pão café queijo camisa tênis livro caneca mochila cabo capa azul verde preto branco grande pequeno algodão couro kit especial".split(
    " ",
  );
const pick = (list) => list[randomInt(list.length)];
const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(" ");
const id = (prefix) => `${prefix}_${randomBytes(9).toString("base64url")}`;
const time = () => new Date(Date.now() - randomInt(1e9)).toISOString();
const money = () => ({ amount: randomInt(100, 99999), currency: "BRL" });

function item() {
  return {
    id: id("item"),
    product_id: id("prod"),
    name: words(3),
    quantity: randomInt(1, 5),
    unit_price: money(),
    discount: null,
    tax: { ...money(), kind: pick(["icms", "iss"]), is_included: true },
    fulfillment: {
      status: pick(["pending", "shipped"]),
      requires_shipping: true,
      carrier: null,
      tracking_url: null,
    },
    is_gift_card: false,
    metadata: {},
  };
}

/** An `order.paid` whose data is about `bytes` long, 1,000 or more. */
export function order(bytes) {
  const data = {
    id: id("ord"),
    number: randomInt(1e7),
    status: "paid",
    created_at: time(),
    paid_at: time(),
    total: money(),
    customer: {
      id: id("cus"),
      name: words(2),
      email: `${id("u")}@example.com`,
      locale: "pt-BR",
      accepts_marketing: false,
    },
    payment: {
      id: randomUUID(),
      method: pick(["pix", "card", "boleto"]),
      installments: randomInt(1, 13),
      failure_code: null,
    },
    shipping_address: {
      street: words(2),
      number: randomInt(999),
      postal_code: `${randomInt(1e7, 1e8)}`,
      country: "BR",
    },
    items: [],
  };
  while (JSON.stringify(data).length < bytes - 180) data.items.push(item());
  return { type: "order.paid", reference: `${data.number}`, data };
}
