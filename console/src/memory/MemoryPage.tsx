import { Page } from "../shell/Page";
import { Tabs } from "../ui/Tabs";
import { Candidates } from "./Candidates";
import { Records } from "./Records";

const TABS = { review: "Review", records: "Records" };

export default function MemoryPage({ part }: { part?: string }) {
  return (
    <Page title="Memory" actions={<Tabs label="Memory" base="/memory" tabs={TABS} current={part} />}>
      {part === "records" ? <Records /> : <Candidates />}
    </Page>
  );
}
