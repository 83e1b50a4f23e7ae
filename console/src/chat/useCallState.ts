import type { ApiError, Me, Prompt, Status, ThreadDetail } from "everthread/client";
import { use } from "react";
import useSWR from "swr";

import { client, threadPath } from "../api/client";
import { POLL } from "../api/hooks";
import { mayAnswer, WITHDRAWN } from "../approvals/answers";
import { useMe } from "../session/caller";
import type { Tone } from "../ui/feedback";
import { formatRoles } from "../ui/format";
import { ChatContext } from "./context";
import type { Call } from "./entries";

/** Undefined where there is nothing to say. */
type CallState = "running" | [Tone, string] | undefined;

const ENDS: Record<string, CallState> = {
  failed: ["danger", "Failed"],
  denied: ["danger", "Denied"],
  cancelled: ["neutral", "Stopped"],
  unknown: ["warning", "Outcome unknown"],
};

/** How a call stands. One to a background subagent has its result at once, so that stands as its thread does. */
export function useCallState({ id, result }: Call): CallState {
  const { running, awaiting, started } = use(ChatContext);
  const me = useMe();
  const child = useSWR<ThreadDetail, ApiError>(result?.subagent_id ? threadPath(result.subagent_id) : null, {
    refreshInterval: whileUnfinished,
  });
  const isParked = child.data?.status.reason === "awaiting_human";
  const asked = useSWR(isParked ? ["interrupts", result?.subagent_id, child.data?.status.since] : null, () =>
    client.interrupts.list(result!.subagent_id!),
  ).data?.[0]?.value;
  if (asked) return stateOfPrompt(me, asked);
  if (child.error?.status === 404) return ["neutral", "Deleted"];
  if (child.data) return stateOfChild(child.data.status);
  if (result)
    return result.decisions?.some(({ reason }) => reason === WITHDRAWN)
      ? ["neutral", "Withdrawn"]
      : ENDS[result.step?.status ?? ""];

  const prompt = awaiting.get(id);
  if (prompt) return stateOfPrompt(me, prompt);
  if (!running) return ["neutral", "Waiting"];
  return started.has(id) ? "running" : undefined;
}

/** SWR asks before the first read too, and never again after a 0. */
const whileUnfinished = (child?: ThreadDetail) =>
  !child || child.status.state === "running" || child.status.reason === "awaiting_human" ? POLL : 0;

function stateOfPrompt(me: Me, prompt: Prompt): CallState {
  if (prompt.by && !mayAnswer(me, prompt)) return ["warning", `Waiting for ${formatRoles(prompt.by)}`];
  return ["warning", prompt.kind === "question" ? "Needs an answer" : "Needs approval"];
}

function stateOfChild({ state, reason, error }: Status): CallState {
  if (state === "running") return "running";
  if (state === "failed" || error) return ENDS.failed;
  if (reason === "awaiting_human") return ["warning", "Waiting"];
  return reason?.startsWith("aborted") ? ENDS.cancelled : ["success", "Done"];
}
