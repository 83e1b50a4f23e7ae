export const description = "Find an order by its id.";
export const parameters = { type: "object", properties: { order_id: { type: "string" } }, required: ["order_id"] };

export default function lookupOrder({ order_id }) {
  if (order_id !== "A-1001") throw new Error(`there is no order ${order_id}`);
  return { item: "cast-iron teapot", total: 89, status: "shipped" };
}
