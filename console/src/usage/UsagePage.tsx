import { ChartColumn } from "lucide-react";
import { lazy, Suspense } from "react";

import { isOperator, useMe } from "../session/caller";
import { Page } from "../shell/Page";
import { EmptyState, Loading } from "../ui/feedback";
import { formatCost, formatNumber } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Select } from "../ui/Select";
import { useFilter } from "../ui/useFilter";
import { Breakdown, type Dimension } from "./Breakdown";
import { Budgets } from "./Budgets";
import { daysOf, type Group, useReport } from "./report";

const DayChart = lazy(() => import("./DayChart"));

const PERIODS = { "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days", month: "This month" };

export default function UsagePage() {
  const me = useMe();
  const [filter, change] = useFilter({ period: "30", measure: "tokens" });
  const measure = filter.measure === "cost" ? "cost" : "tokens";
  const days = daysOf(filter.period);
  const read = useReport("day", days[0]);
  const dimensions: Dimension[] = ["agent", "model"];
  if (me.admin) dimensions.push("user");
  if (isOperator(me)) dimensions.push("tenant");

  function show(groups: Group[]) {
    if (groups.length === 0) {
      return (
        <EmptyState icon={ChartColumn} title="No model was called in this period">
          <p>The tokens and the cost of each call are counted here.</p>
        </EmptyState>
      );
    }
    return (
      <>
        <section className="card stack" aria-label="By day">
          <Totals groups={groups} />
          <div className="chart">
            <Suspense fallback={<Loading />}>
              <DayChart days={days} groups={groups} measure={measure} />
            </Suspense>
          </div>
          <small className="muted">Days are in UTC. The cost leaves out models that have no price.</small>
        </section>
        {dimensions.map((dimension) => (
          <Breakdown key={dimension} dimension={dimension} since={days[0]} measure={measure} />
        ))}
      </>
    );
  }
  return (
    <Page title="Usage">
      <div className="filters">
        <Select
          label="Period"
          value={filter.period}
          options={Object.entries(PERIODS)}
          onChange={(period) => change({ period })}
        />
        <Select
          label="Measure"
          value={measure}
          options={Object.entries({ tokens: "Tokens", cost: "Cost" })}
          onChange={(chosen) => change({ measure: chosen })}
        />
      </div>
      <Budgets />
      <Loaded read={read}>{show}</Loaded>
    </Page>
  );
}

function Totals({ groups }: { groups: Group[] }) {
  const sum = (pick: (group: Group) => number) => groups.reduce((total, group) => total + pick(group), 0);
  const estimated = sum((group) => group.estimated_tokens);
  const totals = {
    Tokens: formatNumber(sum((group) => group.total_tokens)),
    Input: formatNumber(sum((group) => group.input_tokens)),
    Output: formatNumber(sum((group) => group.output_tokens)),
    ...(estimated > 0 && { "Of these, estimated": formatNumber(estimated) }),
    Cost: groups.some(({ cost }) => typeof cost === "number")
      ? formatCost(sum(({ cost }) => cost ?? 0))
      : "No prices set",
  };
  return (
    <dl className="totals">
      {Object.entries(totals).map(([term, total]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{total}</dd>
        </div>
      ))}
    </dl>
  );
}
