import { Compass, Lock, Unplug } from "lucide-react";
import { Suspense } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";

import { isOperator, useMe } from "../session/caller";
import { ThreadPage } from "../threads/ThreadPage";
import { Boundary } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { EmptyState, Loading } from "../ui/feedback";
import { encodedId } from "./links";
import { Page } from "./Page";
import { type Section, SECTIONS } from "./sections";

export function Routes() {
  const [location] = useLocation();
  return (
    <Boundary key={location.split("/")[1]} fallback={<Broken />}>
      <Switch>
        <Route path="/threads/:id/:tab?">
          {({ tab }) => <ThreadPage key={encodedId()} id={decodeURIComponent(encodedId())} tab={tab} />}
        </Route>
        {SECTIONS.map((section) => (
          <Route<{ part?: string }> key={section.href} path={section.href === "/" ? "/" : `${section.href}/:part?`}>
            {({ part }) => <SectionPage section={section} part={part && decodeURIComponent(encodedId())} />}
          </Route>
        ))}
        <Route path="/approvals">
          <Redirect to="/inbox" replace />
        </Route>
        <Route>
          <Page title="Not found">
            <EmptyState icon={Compass} title="There is no such page">
              <Link href="/">Start a thread</Link>
            </EmptyState>
          </Page>
        </Route>
      </Switch>
    </Boundary>
  );
}

function SectionPage({ section: { name, page: Shown, admits }, part }: { section: Section; part?: string }) {
  const me = useMe();
  if (admits && !admits(me)) {
    return (
      <Page title={name}>
        <EmptyState icon={Lock} title="This page is not for you">
          <p>It is for {admits === isOperator ? "administrators who belong to no tenant" : "administrators"}.</p>
        </EmptyState>
      </Page>
    );
  }
  const loading = (
    <Page title={name}>
      <Loading />
    </Page>
  );
  return (
    <Suspense fallback={loading}>
      <Shown part={part} />
    </Suspense>
  );
}

/** A browser does not ask again for a script that it has failed to load. */
function Broken() {
  return (
    <Page title="Not loaded">
      <EmptyState icon={Unplug} title="This page could not be loaded">
        <p>The server may be out of reach, or may have been upgraded.</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </EmptyState>
    </Page>
  );
}
