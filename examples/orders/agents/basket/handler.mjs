const PRICES = new Map([
  ["teapot", 89],
  ["oolong", 12.5],
  ["cup", 8],
]);

/**
 * Adds each product that the message names to the thread's basket.
 *
 * @param {import("everthread").Message} message
 * @param {import("everthread").Context} ctx
 */
export default async function handler(message, ctx) {
  const text = message.content?.toLowerCase() ?? "";
  const named = [...PRICES].filter(([item]) => text.includes(item)).map(([item, price]) => ({ item, price }));
  if (named.length === 0) {
    await ctx.injectMessage({ role: "assistant", content: `We sell: ${[...PRICES.keys()].join(", ")}.` });
    return;
  }
  const earlier = /** @type {typeof named | null} */ (await ctx.getValue("basket"));
  const basket = [...(earlier ?? []), ...named];
  await ctx.setValue("basket", basket);
  await ctx.injectMessage({ role: "assistant", content: `In your basket: ${basket.map(({ item }) => item).join(", ")}.` });
}
