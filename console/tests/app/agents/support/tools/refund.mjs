export const description = "Refund an order.";
export const parameters = {
  type: "object",
  properties: { order_id: { type: "string" }, amount: { type: "number" } },
  required: ["order_id", "amount"],
};

export default function refund({ order_id, amount }) {
  return `Refunded ${amount} for ${order_id}`;
}
