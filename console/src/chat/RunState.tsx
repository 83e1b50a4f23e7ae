// What stands at the end of a transcript: that the run is at work, or why it ended without an answer.

import type { Run, Status } from "everthread/client";
import type { ReactNode } from "react";

import { client } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { useNow } from "../ui/useNow";
import type { Retry } from "./useActivity";

const FAILURES: Record<string, string | undefined> = {
  step_error: "The model call failed.",
  budget_exceeded: "A budget is used up.",
  invalid_output: "The answer did not have the form that it must have.",
  execution_lost: "The run lost its server.",
};

const LIMITS: Record<string, string | undefined> = {
  max_side_steps: "The agent took as many steps as one turn may have, and is not finished.",
  max_run_tokens: "The agent used as many tokens as one turn may have, and is not finished.",
  max_session_turns: "The conversation reached its limit of turns.",
};

export function Working() {
  return (
    <div className="working" role="status" aria-label="Working">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Retrying({ reason, at }: Retry) {
  const seconds = Math.ceil((at - useNow(250)) / 1000);
  return (
    <Notice tone="warning">
      <strong>The model call failed.</strong>{" "}
      <span aria-live="off">{seconds > 0 ? `Trying again in ${seconds} s.` : "Trying again…"}</span>
      <p>{reason}</p>
    </Notice>
  );
}

/** `run` is the thread's latest, if the user may retry it. */
export function RunEnd({ status: { state, reason, error }, run }: { status: Status; run: Run | undefined }) {
  const limit = LIMITS[reason ?? ""];
  if (state === "failed") {
    return (
      <Retriable tone="danger" run={run} label="Retry">
        <strong>{FAILURES[reason ?? ""] ?? "The run failed."}</strong>
        <p>{error}</p>
      </Retriable>
    );
  }
  if (limit) {
    return (
      <Retriable tone="warning" run={run} label="Continue">
        {limit}
      </Retriable>
    );
  }
  return (
    reason === "aborted_by_user" && (
      <p className="stopped muted" role="status">
        Stopped
      </p>
    )
  );
}

interface RetriableProps {
  tone: "danger" | "warning";
  run: Run | undefined;
  label: string;
  children: ReactNode;
}

function Retriable({ tone, run, label, children }: RetriableProps) {
  const retry = useAction(client.runs.retry);
  const button = run?.status === "failed" && (
    <Button busy={retry.busy} onClick={() => retry.run(run.id)}>
      {label}
    </Button>
  );
  return (
    <>
      <Notice tone={tone} action={button}>
        {children}
      </Notice>
      <ErrorNotice error={retry.error} />
    </>
  );
}
