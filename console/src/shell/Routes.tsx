import { Compass } from "lucide-react";
import { Link, Route, Switch } from "wouter";

import { InboxPage } from "../approvals/InboxPage";
import { NewThread } from "../chat/NewThread";
import { MemoryPage } from "../memory/MemoryPage";
import { threadIdIn } from "../threads/links";
import { ThreadPage } from "../threads/ThreadPage";
import { EmptyState } from "../ui/feedback";
import { Page } from "./Page";

export function Routes() {
  return (
    <Switch>
      <Route path="/">
        <NewThread />
      </Route>
      <Route path="/approvals">
        <InboxPage />
      </Route>
      <Route path="/threads/:id/:tab?">{({ id, tab }) => <ThreadPage key={id} id={threadIdIn(id)} tab={tab} />}</Route>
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
