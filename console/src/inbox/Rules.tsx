import { ShieldCheck } from "lucide-react";

import { client, type Schemas } from "../api/client";
import { useTitles } from "../api/hooks";
import { byCursor, refreshLists } from "../api/lists";
import { coverageOf } from "../approvals/words";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { EmptyState, ErrorNotice } from "../ui/feedback";
import { Pages } from "../ui/Pages";
import { useAction } from "../ui/useAction";

const SOURCE = byCursor<Schemas["Rule"]>("/api/rules", "rules");

/** What the user has allowed with "Always". */
export function Rules() {
  const empty = (
    <EmptyState icon={ShieldCheck} title="You have allowed nothing for good">
      <p>When you answer a request with “Always allow”, the rule is listed here, and you can revoke it.</p>
    </EmptyState>
  );
  return (
    <div className="rows">
      <Pages source={SOURCE} empty={empty}>
        {(rules) => (
          <ul className="plain-list" aria-label="Rules">
            {rules.map((rule) => (
              <Row key={rule.id} rule={rule} />
            ))}
          </ul>
        )}
      </Pages>
    </div>
  );
}

function Row({ rule: { id, key, pattern } }: { rule: Schemas["Rule"] }) {
  const revoke = useAction(() => client.request(`/api/rules/${id}`, { method: "DELETE" }).then(refreshLists));
  return (
    <li>
      <div className="row-head">
        <p>Allows {coverageOf(key, pattern, useTitles())}.</p>
        <Choices>
          <Button busy={revoke.busy} onClick={() => revoke.run()}>
            Revoke
          </Button>
        </Choices>
      </div>
      <ErrorNotice error={revoke.error} />
    </li>
  );
}
