import { Link } from "wouter";

import { Page } from "../shell/Page";
import { Candidates } from "./Candidates";
import { Records } from "./Records";

export function MemoryPage({ tab }: { tab: string | undefined }) {
  const browsing = tab === "records";
  const tabs = (
    <nav className="tabs" aria-label="Memory">
      <Link href="/memory" aria-current={browsing ? undefined : "page"}>
        Review
      </Link>
      <Link href="/memory/records" aria-current={browsing ? "page" : undefined}>
        Records
      </Link>
    </nav>
  );
  return (
    <Page title="Memory" actions={tabs}>
      {browsing ? <Records /> : <Candidates />}
    </Page>
  );
}
