import { useState } from "react";

import { isStructure, prettyJson } from "../api/json";
import { Button } from "./Button";
import { CopyButton } from "./CopyButton";
import { formatName } from "./format";
import { Exact } from "./Verbatim";

/** Beyond these a value is shown as JSON, which is easier to read then and far quicker to draw. */
const DEEPEST = 4;
const MOST_ITEMS = 100;

/** All of a JSON value, laid out for somebody who does not read JSON. */
export function Fields({ value, depth = 0 }: { value: unknown; depth?: number }) {
  if (typeof value === "string") {
    return (
      <span className="field-text" dir="auto">
        <Exact text={value} />
      </span>
    );
  }
  const entries = isStructure(value) ? Object.entries(value) : [];
  if (entries.length === 0 || entries.length > MOST_ITEMS || depth >= DEEPEST) {
    return (
      <code className="field-text">
        <Exact text={prettyJson(value ?? null)} />
      </code>
    );
  }
  if (Array.isArray(value)) {
    return (
      <ol className="field-items">
        {entries.map(([index, item]) => (
          <li key={index}>
            <Fields value={item} depth={depth + 1} />
          </li>
        ))}
      </ol>
    );
  }
  return (
    <dl className="fields">
      {entries.map(([name, field]) => (
        <div key={name}>
          <dt title={name}>
            <Exact text={formatName(name)} />
          </dt>
          <dd>
            <Fields value={field} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** A value under a caption, as fields or as JSON. */
export function Structured({ caption, value }: { caption: string; value: unknown }) {
  const [isJson, setJson] = useState(false);
  const json = prettyJson(value);
  return (
    <figure className="structured" aria-label={caption}>
      <figcaption>
        <span>{caption}</span>
        <Button variant="quiet" aria-pressed={isJson} onClick={() => setJson(!isJson)}>
          JSON
        </Button>
        <CopyButton label="Copy JSON" text={json} />
      </figcaption>
      {isJson ? <pre className="field-text">{json}</pre> : <Fields value={value} />}
    </figure>
  );
}
