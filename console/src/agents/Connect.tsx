import { useState } from "react";

import type { Schemas } from "../api/client";
import { ROOT } from "../api/root";
import { CodeBlock } from "../ui/CodeBlock";
import { Select } from "../ui/Select";
import { snippetsFor } from "./snippets";

export function Connect({ app, route }: { app: Schemas["App"]; route: Schemas["Route"] }) {
  const snippets = snippetsFor(app, route, app.public_url ?? location.origin + ROOT);
  const [chosen, choose] = useState("");
  const snippet = snippets.find(({ protocol }) => protocol === chosen) ?? snippets[0]!;
  return (
    <section className="card stack" aria-label="Connect">
      <div className="row-head">
        <h2>Connect</h2>
        <Select
          label="Protocol"
          value={snippet.protocol}
          options={snippets.map(({ protocol }) => [protocol, protocol] as const)}
          onChange={choose}
        />
      </div>
      <p className="muted">
        For {snippet.audience}. Put a token or an API key in <code>EVERTHREAD_TOKEN</code>. Without sign-in, that is the
        one in <code>.everthread/local-token</code>.
      </p>
      <CodeBlock language={snippet.language} code={snippet.code} />
    </section>
  );
}
