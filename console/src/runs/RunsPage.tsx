import { Play, X } from "lucide-react";
import { useState } from "react";

import { useApp } from "../api/hooks";
import { isOperator, useMe } from "../session/caller";
import { Page } from "../shell/Page";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/feedback";
import { Select } from "../ui/Select";
import { useFilter } from "../ui/useFilter";
import { useSettled } from "../ui/useSettled";
import { RunList } from "./RunList";
import { RunPage } from "./RunPage";
import { labelOf, STATUSES } from "./runs";
import { StartDialog } from "./StartDialog";

const NO_FILTER = { route: "", status: "", user_id: "", tenant: "", since: "", thread_id: "" };

export default function RunsPage({ part }: { part?: string }) {
  return part ? <RunPage key={part} id={part} /> : <AllRuns />;
}

function AllRuns() {
  const me = useMe();
  const routes = useApp().data?.routes ?? [];
  const [filter, change] = useFilter(NO_FILTER);
  const [isStarting, setStarting] = useState(false);
  const [user_id, tenant] = [useSettled(filter.user_id.trim()), useSettled(filter.tenant.trim())];
  // The day begins where the user is.
  const since = new Date(`${filter.since}T00:00`).toJSON() ?? undefined;

  const start = routes.length > 0 && (
    <Button variant="primary" onClick={() => setStarting(true)}>
      <Play />
      Start a run
    </Button>
  );
  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState icon={Play} title="No run matches">
      <Button onClick={() => change(NO_FILTER)}>Clear filters</Button>
    </EmptyState>
  ) : (
    <EmptyState icon={Play} title="Nothing has run yet">
      <p>Each turn of an agent, and each start of a workflow or a graph, is listed here.</p>
    </EmptyState>
  );
  return (
    <Page title="Runs" actions={start}>
      <div className="filters" role="search" aria-label="Runs">
        <Select
          label="Filter by route"
          value={filter.route}
          options={[["", "Everything"], ...routes.map((route) => [route.route, labelOf(route)] as const)]}
          onChange={(route) => change({ route })}
        />
        <Select
          label="Filter by status"
          value={filter.status}
          options={[["", "Any status"], ...Object.entries(STATUSES).map(([name, [, words]]) => [name, words] as const)]}
          onChange={(status) => change({ status })}
        />
        {me.admin && (
          <input
            aria-label="Filter by user"
            placeholder="User"
            value={filter.user_id}
            onChange={({ target }) => change({ user_id: target.value })}
          />
        )}
        {isOperator(me) && (
          <input
            aria-label="Filter by tenant"
            placeholder="Tenant"
            value={filter.tenant}
            onChange={({ target }) => change({ tenant: target.value })}
          />
        )}
        <label>
          Since
          <input type="date" value={filter.since} onChange={({ target }) => change({ since: target.value })} />
        </label>
        {filter.thread_id && (
          <Button onClick={() => change({ thread_id: "" })}>
            Of one thread
            <X role="img" aria-label="Clear" />
          </Button>
        )}
      </div>
      <RunList label="Runs" filter={{ ...filter, user_id, tenant, since }} empty={empty} />
      {isStarting && <StartDialog routes={routes} suggested={filter.route} onClose={() => setStarting(false)} />}
    </Page>
  );
}
