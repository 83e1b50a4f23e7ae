import type { ApiError, ThreadDetail } from "everthread/client";
import { Braces } from "lucide-react";
import useSWR from "swr";

import { type Schemas, threadPath } from "../api/client";
import { POLL, useLatestRun } from "../api/hooks";
import { PageBody } from "../shell/Page";
import { EmptyState } from "../ui/feedback";
import { Structured } from "../ui/Fields";
import { Loaded } from "../ui/Loaded";

/** The state that the thread's code, prompt and client share. A graph has a state of its own. */
export function ThreadState({ detail }: { detail: ThreadDetail }) {
  const path = `${threadPath(detail.thread.id)}/_state`;
  const read = useSWR<Schemas["ThreadState"], ApiError>(path, { refreshInterval: POLL });
  const run = useLatestRun(detail);
  const ofGraph = run?.route.endsWith("#graph") ? (run.output ?? undefined) : undefined;

  function show({ state }: Schemas["ThreadState"]) {
    if (Object.keys(state).length > 0) return <Structured caption="Shared state" value={state} />;
    return (
      ofGraph === undefined && (
        <EmptyState icon={Braces} title="This thread has no state">
          <p>
            What its code sets with <code>ctx.set_state</code> shows here, and so does a graph's state after a run.
          </p>
        </EmptyState>
      )
    );
  }
  return (
    <PageBody>
      <Loaded read={read}>{show}</Loaded>
      {ofGraph !== undefined && <Structured caption="The graph's state" value={ofGraph} />}
    </PageBody>
  );
}
