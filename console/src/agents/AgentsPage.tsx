import { Bot } from "lucide-react";
import { Link, useSearchParams } from "wouter";

import type { Schemas } from "../api/client";
import { useApp } from "../api/hooks";
import { routeHref } from "../shell/links";
import { Page } from "../shell/Page";
import { EmptyState } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { AgentPage } from "./AgentPage";

export default function AgentsPage() {
  const route = useSearchParams()[0].get("route");
  const read = useApp();
  if (route) return <AgentPage key={route} route={route} />;
  return (
    <Page title="Agents">
      <Loaded read={read}>{({ routes }) => <Routes routes={routes} />}</Loaded>
    </Page>
  );
}

function Routes({ routes }: { routes: Schemas["Route"][] }) {
  if (routes.length === 0) {
    return (
      <EmptyState icon={Bot} title="The app has no agent">
        <p>
          An agent is a file such as <code>agents/helper/agent.md</code>.
        </p>
      </EmptyState>
    );
  }
  return (
    <div className="rows">
      <ul className="plain-list" aria-label="Agents">
        {routes.map(({ route, title, kind, description }) => (
          <li key={route} className="linked">
            <div className="row-head">
              <Link href={routeHref(route)} className="truncate">
                {title} <span className="muted">{kind}</span>
              </Link>
              <code className="muted truncate">{route}</code>
            </div>
            {description && <p className="muted">{description}</p>}
          </li>
        ))}
      </ul>
    </div>
  );
}
