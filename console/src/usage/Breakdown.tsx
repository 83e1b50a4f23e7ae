import { useState } from "react";

import { nameOf, useMe } from "../session/caller";
import { Button } from "../ui/Button";
import { formatCost, formatNumber } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { amountOf, type Group, type Measure, useReport } from "./report";

export type Dimension = "agent" | "model" | "user" | "tenant";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const UNNAMED = { agent: "Unknown", model: "Unknown", user: "Erased users", tenant: "No tenant" };

interface Props {
  dimension: Dimension;
  since: string | undefined;
  measure: Measure;
}

/** A bar for each agent, model, user or tenant, the largest first. */
export function Breakdown({ dimension, since, measure }: Props) {
  const me = useMe();
  const [rows, setRows] = useState(FIRST_ROWS);
  // One id in two tenants is two users.
  const read = useReport(dimension === "user" ? "tenant,user" : dimension, since);
  if (dimension === "tenant" && read.data?.every(({ tenant }) => !tenant)) return null;

  function nameFor(group: Group): string {
    const name = group[dimension] ?? UNNAMED[dimension];
    return dimension === "user" ? nameOf(me, { user_id: name, tenant: group.tenant }) : name;
  }
  function show(groups: Group[]) {
    const sorted = groups.toSorted((a, b) => amountOf(b, measure) - amountOf(a, measure));
    const most = sorted[0] ? amountOf(sorted[0], measure) : 0;
    return (
      <>
        <table className="breakdown">
          <thead>
            <tr>
              <th scope="col">By {dimension}</th>
              <th scope="col">Tokens</th>
              <th scope="col">Cost</th>
            </tr>
          </thead>
          <tbody>
            {sorted.slice(0, rows).map((group, index) => (
              <tr key={index}>
                <th scope="row">
                  {nameFor(group)}
                  <i className="share" style={{ width: `${(amountOf(group, measure) / (most || 1)) * 100}%` }} />
                </th>
                <td>{formatNumber(group.total_tokens)}</td>
                <td>{typeof group.cost === "number" ? formatCost(group.cost) : "–"}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {sorted.length > rows && (
          <Button variant="quiet" onClick={() => setRows(rows + MORE_ROWS)}>
            Show more of {formatNumber(sorted.length)}
          </Button>
        )}
      </>
    );
  }
  return (
    <section className="card stack" aria-label={`By ${dimension}`}>
      <Loaded read={read}>{show}</Loaded>
    </section>
  );
}
