import type { JsonObject } from "../api/json";

interface Review {
  heading: string;
  answers: { label: string; value: JsonObject }[];
}

/** The usual answers to an interrupt of LangChain's human-in-the-loop middleware, in Python or in JavaScript. */
export function reviewOf(value: unknown): Review | undefined {
  const asked = value as { action_requests?: unknown; actionRequests?: unknown } | null | undefined;
  const calls = asked?.action_requests ?? asked?.actionRequests;
  if (!Array.isArray(calls)) return undefined;
  const forAll = (type: string) => ({ decisions: calls.map(() => ({ type })) });
  return {
    heading: `Run ${calls.map((call) => call?.name).join(" and ")}?`,
    answers: [
      { label: "Approve", value: forAll("approve") },
      { label: "Reject", value: forAll("reject") },
    ],
  };
}
