import type { ApiError } from "everthread/client";
import { Wrench } from "lucide-react";
import useSWR from "swr";
import { Link } from "wouter";

import { type Schemas, withQuery } from "../api/client";
import { useApp, useTitles } from "../api/hooks";
import { prettyJson } from "../api/json";
import { routeHref } from "../shell/links";
import { Page } from "../shell/Page";
import { Disclosure } from "../ui/Disclosure";
import { Badge } from "../ui/feedback";
import { formatRoles } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Verbatim } from "../ui/Verbatim";
import { Connect } from "./Connect";

type Definition = Schemas["Definition"];

/** One route as the server has loaded it. It is read again when the author comes back from their editor. */
export function AgentPage({ route }: { route: string }) {
  const path = `/api/app/routes/${encodeURIComponent(route)}`;
  const read = useSWR<Definition, ApiError>(path, { focusThrottleInterval: 0 });
  const app = useApp().data;
  // A client cannot run a subagent.
  const isRoot = app?.routes.some((listed) => listed.route === route);
  const runs = isRoot && <Link href={withQuery("/runs", { route })}>Its runs</Link>;
  return (
    <Page title={useTitles()(route)} actions={runs}>
      <Loaded read={read}>
        {(definition) => (
          <>
            <Overview {...definition} />
            <Tools tools={definition.tools} />
            {app && isRoot && <Connect app={app} route={definition} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Overview({ route, file, description, models, roles, prompt, output, subagents }: Definition) {
  const titleOf = useTitles();
  const facts = {
    Route: route,
    File: file,
    Model: models.join(", then "),
    "Open to": roles.length > 0 ? formatRoles(roles) : "Everybody",
  };
  return (
    <section className="card stack" aria-label="Definition">
      {description && <p>{description}</p>}
      <dl className="totals">
        {Object.entries(facts).map(
          ([term, fact]) =>
            fact && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>
      {prompt !== null && <Verbatim plain whole copies caption="Prompt" text={prompt} />}
      {output && <Verbatim caption="Its answers must fit" text={prettyJson(output)} />}
      {subagents.length > 0 && (
        <p className="row">
          <span className="muted">Subagents</span>
          {subagents.map((subagent) => (
            <Link key={subagent} href={routeHref(subagent)}>
              {titleOf(subagent)}
            </Link>
          ))}
        </p>
      )}
    </section>
  );
}

function Tools({ tools }: { tools: Definition["tools"] }) {
  return (
    <section className="card stack" aria-label="Tools">
      <h2>Tools</h2>
      {tools.length === 0 ? (
        <p className="muted">It has none.</p>
      ) : (
        <div className="steps">
          {tools.map((tool) => (
            <Tool key={tool.name} {...tool} />
          ))}
        </div>
      )}
    </section>
  );
}

function Tool({ name, description, parameters, approval }: Schemas["DefinedTool"]) {
  const summary = (
    <>
      <Wrench />
      <span className="step-name truncate">{name}</span>
      <span className="gist truncate">{description}</span>
      {approval && (
        <Badge tone="warning">
          {approval.conditional ? "May ask" : "Asks"} {formatRoles(approval.by) || "the user"}
        </Badge>
      )}
    </>
  );
  return (
    <div className="step" role="group" aria-label={`Tool ${name}`}>
      <Disclosure summary={summary}>
        <p className="as-typed">{description}</p>
        <Verbatim caption="Parameters" text={prettyJson(parameters)} />
      </Disclosure>
    </div>
  );
}
