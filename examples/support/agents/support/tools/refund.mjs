export const description = "Refund an order.";

export const parameters = {
  type: "object",
  properties: { order_id: { type: "string" }, amount: { type: "number", exclusiveMinimum: 0 } },
  required: ["order_id", "amount"],
};

/**
 * Not marked `idempotent`, so no crash can make it pay twice.
 *
 * @param {{ order_id: string, amount: number }} args
 * @param {import("everthread").Context} ctx
 */
export default async function refund({ order_id, amount }, ctx) {
  return { refunded: order_id, amount, reference: ctx.callId, approved_by: ctx.approvedBy };
}
