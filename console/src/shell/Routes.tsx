import { Compass } from "lucide-react";
import { Link, Route, Switch } from "wouter";

import { MemoryPage } from "../memory/MemoryPage";
import { ThreadPage } from "../threads/ThreadPage";
import { EmptyState } from "../ui/feedback";
import { Page } from "./Page";

export function Routes() {
  return (
    <Switch>
      <Route path="/threads/:id/:tab?">{({ id, tab }) => <ThreadPage key={id} id={id} tab={tab} />}</Route>
      <Route path="/memory/:tab?">{({ tab }) => <MemoryPage tab={tab} />}</Route>
      <Route>
        <Page title="Not found">
          <EmptyState icon={Compass} title="There is no such page">
            <Link href="/">Start a thread</Link>
          </EmptyState>
        </Page>
      </Route>
    </Switch>
  );
}
