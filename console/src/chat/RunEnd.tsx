import type { Status } from "everthread/client";

import { Notice } from "../ui/feedback";

const LIMITS: Record<string, string | undefined> = {
  max_side_steps: "The run reached the agent's max_steps.",
  max_run_tokens: "The run reached the agent's max_run_tokens.",
  max_session_turns: "The conversation reached its limit of turns.",
};

/** Why the latest run ended, if not with an answer. */
export function RunEnd({ status: { state, reason, error } }: { status: Status }) {
  if (state === "failed") {
    return (
      <Notice tone="danger">
        <strong>{reason === "step_error" ? "The model call failed." : "The run failed."}</strong>
        <p>{error}</p>
        <p className="muted">Send a message to carry on from here.</p>
      </Notice>
    );
  }
  if (reason === "aborted_by_user")
    return (
      <p className="stopped muted" role="status">
        Stopped
      </p>
    );
  const limit = reason && LIMITS[reason];
  return limit && <Notice tone="warning">{limit} Send a message to carry on.</Notice>;
}
