/** Returns a source of numbers that look random, and are the same for the same seed. */
export function numbersFrom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state;
  };
}

/** Data of about `bytes`, which compresses well, and has accents and escapes. */
export function orderData(bytes, seed = 1) {
  const next = numbersFrom(seed);
  const items = Array.from({ length: Math.ceil(bytes / 100) }, () => ({
    sku: next().toString(36),
    name: 'Pão de queijo "mineiro" 🧀',
    price: { amount: next() % 100_000, currency: "BRL" },
  }));
  return { items };
}
