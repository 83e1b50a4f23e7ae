import type { components } from "everthread/client";
import useSWR from "swr";

import { Notice } from "../ui/feedback";

type Report = components["schemas"]["Problems"];

const whileWatching = (report?: Report) => (report?.watching === false ? 0 : 1000);

/** What `everthread dev` found wrong when the app was last saved. */
export function Problems() {
  const problems = useSWR<Report>("/api/problems", { refreshInterval: whileWatching }).data?.problems ?? [];
  if (problems.length === 0) return null;
  const broken = problems.some((problem) => problem.severity === "error");
  return (
    <section className="problems" aria-label="Problems in the app">
      <Notice tone={broken ? "danger" : "warning"}>
        <details open={broken}>
          <summary>
            <strong>{broken ? "Your last edit did not load." : "The app loaded with warnings."}</strong>
            {broken && " The last good version is still running."}
          </summary>
          <ul className="plain-list">
            {problems.map(({ file, line, column, message, help }, index) => (
              <li key={index}>
                <code>{[file, line, column].filter(Boolean).join(":")}</code>
                <p>{message}</p>
                {help && <p className="muted">{help}</p>}
              </li>
            ))}
          </ul>
        </details>
      </Notice>
    </section>
  );
}
