import assert from "node:assert";

export const names_call = (turn) => [turn.calls[0].name, turn.messages[0].role];

export async function is_short(turn) {
  assert(turn.text.length < 3, "too long");
}
