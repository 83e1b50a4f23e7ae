import type { Run } from "everthread/client";
import { CalendarClock, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";

import { client, type Schemas } from "../api/client";
import { useTitles } from "../api/hooks";
import { prettyJson } from "../api/json";
import { byCursor, refreshLists } from "../api/lists";
import { kindOf } from "../runs/runs";
import { nameOf, useMe } from "../session/caller";
import { runHref } from "../shell/links";
import { Page } from "../shell/Page";
import { Button, IconButton } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Dialog } from "../ui/Dialog";
import { EmptyState, ErrorNotice } from "../ui/feedback";
import { Pages } from "../ui/Pages";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";
import { Verbatim } from "../ui/Verbatim";

const SOURCE = byCursor<Schemas["Schedule"]>("/api/schedules", "schedules");

export default function SchedulesPage() {
  const empty = (
    <EmptyState icon={CalendarClock} title="Nothing is scheduled">
      <p>
        A schedule starts a run at set times. Add <code>schedule</code> to an <code>agent.md</code>, or add one through
        the API.
      </p>
    </EmptyState>
  );
  return (
    <Page title="Schedules">
      <div className="rows">
        <Pages source={SOURCE} empty={empty}>
          {(schedules) => (
            <ul className="plain-list" aria-label="Schedules">
              {schedules.map((schedule) => (
                <Row key={schedule.id} {...schedule} />
              ))}
            </ul>
          )}
        </Pages>
      </div>
    </Page>
  );
}

function Row(schedule: Schemas["Schedule"]) {
  const { id, route, input, cron, timezone, next_at, last_run_id, source, error } = schedule;
  const me = useMe();
  const title = useTitles()(route);
  const [, navigate] = useLocation();
  const [isDeleting, setDeleting] = useState(false);
  const path = `/api/schedules/${encodeURIComponent(id)}`;
  const runNow = useAction(async () =>
    navigate(runHref((await client.request<Run>(`${path}/run`, { method: "POST" })).id)),
  );
  const isAdded = source === "api";
  const text = typeof input === "string" ? input : prettyJson(input ?? {});
  const shownInput = text !== "{}" && <Verbatim caption="Input" text={text} />;
  return (
    <li>
      <div className="row-head">
        <strong className="truncate">
          {title} <span className="muted">{kindOf(route)}</span>
        </strong>
        <Choices>
          {(isAdded || me.admin) && (
            <Button busy={runNow.busy} onClick={() => runNow.run()}>
              Run now
            </Button>
          )}
          {isAdded && <IconButton icon={Trash2} label="Delete schedule" onClick={() => setDeleting(true)} />}
        </Choices>
      </div>
      <p>
        Next <Time at={next_at} exact />
      </p>
      <p className="facts">
        <span>
          <code>{cron}</code> in {timezone}
        </span>
        <span>As {nameOf(me, schedule)}</span>
        <span>{isAdded ? "Added through the API" : "From the app's folder"}</span>
        {last_run_id && <Link href={runHref(last_run_id)}>Latest run</Link>}
      </p>
      {shownInput}
      {error && <p className="error-text">Its latest tick started no run: {error}</p>}
      <ErrorNotice error={runNow.error} />
      {isDeleting && (
        <Dialog
          title="Delete this schedule?"
          confirm="Delete"
          danger
          onConfirm={() => client.request(path, { method: "DELETE" }).then(refreshLists)}
          onClose={() => setDeleting(false)}
        >
          <p>
            {title}, <code>{cron}</code>
          </p>
          {shownInput}
        </Dialog>
      )}
    </li>
  );
}
