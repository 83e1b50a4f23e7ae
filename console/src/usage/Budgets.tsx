import type { ApiError } from "everthread/client";
import { useState } from "react";
import useSWR from "swr";

import { type Schemas, withQuery } from "../api/client";
import { nameOf, useMe } from "../session/caller";
import { Button } from "../ui/Button";
import { Badge } from "../ui/feedback";
import { formatCost, formatCount, formatNumber } from "../ui/format";
import { Pending } from "../ui/Loaded";
import { Time } from "../ui/Time";

const FIRST_ROWS = 5;
const MORE_ROWS = 50;
/** From this share on, a budget is nearly used up. */
const NEARLY = 0.8;

/** The most used up first. An app without budgets shows nothing here. */
export function Budgets() {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const read = useSWR<Schemas["BudgetsPage"], ApiError>(withQuery("/api/budgets", { limit }), {
    keepPreviousData: true,
  });
  if (!read.data) return read.error && <Pending read={read} />;
  const { budgets, next_cursor } = read.data;
  return (
    budgets.length > 0 && (
      <section className="card stack" aria-label="Budgets">
        <h2>Budgets</h2>
        <ul className="plain-list stack">
          {budgets.map((budget, index) => (
            <Row key={index} {...budget} />
          ))}
        </ul>
        {next_cursor && (
          <Button variant="quiet" onClick={() => setLimit(limit + MORE_ROWS)}>
            Show more
          </Button>
        )}
      </section>
    )
  );
}

function Row({ per, period, tenant, user_id, limit, spent, until }: Schemas["Budget"]) {
  const me = useMe();
  const holder = user_id ? nameOf(me, { user_id, tenant }) : per === "tenant" ? `Tenant ${tenant}` : "The whole app";
  const [allowed, used] = [numberOf(limit), numberOf(spent)];
  const share = used / allowed;
  const figures =
    "cost" in limit
      ? `${formatCost(used)} of ${formatCost(allowed)}`
      : `${formatNumber(used)} of ${formatCount(allowed, "token")}`;
  return (
    <li className="budget" data-tone={share >= 1 ? "danger" : share >= NEARLY ? "warning" : "accent"}>
      <div className="row-head">
        <strong className="truncate">{holder}</strong>
        {share >= 1 && <Badge tone="danger">Used up</Badge>}
        <span>{figures}</span>
      </div>
      <progress aria-label={`${holder}, this ${period}`} value={Math.min(share, 1)} />
      <small className="muted">
        For the {period}. It starts afresh <Time at={until} />.
      </small>
    </li>
  );
}

const numberOf = (amount: Schemas["Amount"]): number => ("cost" in amount ? amount.cost : amount.tokens);
