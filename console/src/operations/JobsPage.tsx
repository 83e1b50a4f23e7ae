import { Truck } from "lucide-react";
import { Link } from "wouter";

import { client, type Schemas } from "../api/client";
import { byCursor, refreshLists } from "../api/lists";
import { nameOf, useMe } from "../session/caller";
import { threadHref } from "../shell/links";
import { Page } from "../shell/Page";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { EmptyState, ErrorNotice } from "../ui/feedback";
import { formatCount, formatName } from "../ui/format";
import { Pages } from "../ui/Pages";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";

const SOURCE = byCursor<Schemas["Job"]>("/api/jobs", "jobs", { status: "failed" });

export default function JobsPage() {
  const empty = (
    <EmptyState icon={Truck} title="No job has failed">
      <p>A webhook's delivery, a schedule's tick or other work in the background is listed here if it fails.</p>
    </EmptyState>
  );
  return (
    <Page title="Failed jobs">
      <div className="rows">
        <Pages source={SOURCE} empty={empty}>
          {(jobs) => (
            <ul className="plain-list" aria-label="Failed jobs">
              {jobs.map((job) => (
                <Row key={job.id} {...job} />
              ))}
            </ul>
          )}
        </Pages>
      </div>
    </Page>
  );
}

function Row({
  id,
  kind,
  target,
  event,
  attempts,
  error,
  next_at,
  created_at,
  thread_id,
  user_id,
  tenant,
}: Schemas["Job"]) {
  const me = useMe();
  const path = `/api/jobs/${encodeURIComponent(id)}/retry`;
  const retry = useAction(() => client.request(path, { method: "POST" }).then(refreshLists));
  return (
    <li>
      <div className="row-head">
        <p>
          <strong>
            {formatName(kind)}
            {event && ` of ${event.type}`}
          </strong>{" "}
          <span className="muted">{target}</span>
        </p>
        <Choices>
          <Button busy={retry.busy} onClick={() => retry.run()}>
            Retry
          </Button>
        </Choices>
      </div>
      <p className="error-text as-typed">{error}</p>
      <p className="facts">
        <Time at={created_at} />
        <span>{formatCount(attempts, "attempt")}</span>
        <span>
          {next_at ? (
            <>
              Next attempt due <Time at={next_at} />
            </>
          ) : (
            "Given up"
          )}
        </span>
        {user_id && <span>For {nameOf(me, { user_id, tenant })}</span>}
        {thread_id && <Link href={threadHref(thread_id)}>Open thread</Link>}
      </p>
      <ErrorNotice error={retry.error} />
    </li>
  );
}
