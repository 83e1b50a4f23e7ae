import { Page } from "../shell/Page";
import { Tabs } from "../ui/Tabs";
import { Decisions } from "./Decisions";
import { Queue } from "./Queue";
import { Rules } from "./Rules";

const TABS = { waiting: "Waiting", decisions: "Decisions", rules: "Rules" };

export function InboxPage({ part }: { part?: string }) {
  return (
    <Page title="Inbox" actions={<Tabs label="Inbox" base="/inbox" tabs={TABS} current={part} />}>
      {part === "decisions" ? <Decisions /> : part === "rules" ? <Rules /> : <Queue />}
    </Page>
  );
}
