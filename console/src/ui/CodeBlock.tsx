import { lazy, memo, Suspense } from "react";

import { Boundary } from "./Boundary";
import { CopyButton } from "./CopyButton";

const Highlighted = lazy(() => import("./Highlighted"));

export const CodeBlock = memo(function CodeBlock({ language, code }: { language?: string; code: string }) {
  return (
    <figure className="code-block" dir="ltr">
      <figcaption>
        <span className="truncate">{language ?? "text"}</span>
        <CopyButton label="Copy code" text={code} />
      </figcaption>
      <pre tabIndex={0}>
        <code>
          <Boundary fallback={code}>
            <Suspense fallback={code}>{language ? <Highlighted language={language} code={code} /> : code}</Suspense>
          </Boundary>
        </code>
      </pre>
    </figure>
  );
});
