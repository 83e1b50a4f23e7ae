import type { LiveMessage } from "everthread/client";
import { Bot } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { threadHref } from "../shell/links";
import { Disclosure } from "../ui/Disclosure";
import { Markdown } from "../ui/Markdown";
import { useNear } from "../ui/useNear";
import type { Entry } from "./entries";
import { Reply } from "./Reply";
import { Said } from "./Said";
import { ToolStep } from "./ToolStep";

/** So many entries are rendered together, or left out together while they are far from view. */
const BLOCK = 20;

export function Transcript({ entries }: { entries: Entry[] }) {
  // Blocks are counted from this entry, so that older ones change no block that is there.
  const [anchor] = useState(entries[0]?.message.id);
  const origin = Math.max(
    entries.findIndex(({ message }) => message.id === anchor),
    0,
  );
  const blocks = [...Map.groupBy(entries, (_, index) => Math.floor((index - origin) / BLOCK))];
  return blocks.map(([number, block], index) => (
    <Block key={number} entries={block} isLast={index === blocks.length - 1} />
  ));
}

function Block({ entries, isLast }: { entries: Entry[]; isLast: boolean }) {
  const { ref, isNear, height } = useNear(true);
  const isShown = isNear || isLast;
  // A screen reader must not take a block that comes back into view for news.
  return (
    <div
      ref={ref}
      className="block stack"
      aria-live={isLast ? undefined : "off"}
      style={isShown ? undefined : { height }}
    >
      {isShown && entries.map((entry) => <Shown key={entry.message.id} {...entry} />)}
    </div>
  );
}

function Shown({ message, calls }: Entry) {
  if (message.subagent_id) return <ChildReport message={message} child={message.subagent_id} />;
  if (message.role !== "assistant") return <Said message={message} />;
  const steps = calls.map((call) => (
    <ToolStep key={call.id} call={call}>
      {call.work.length > 0 ? <Transcript entries={call.work} /> : undefined}
    </ToolStep>
  ));
  return <Reply message={message} steps={steps} />;
}

/** What a background subagent sent back from its own thread. */
function ChildReport({ message, child }: { message: LiveMessage; child: string }) {
  const summary = (
    <>
      <Bot />
      <span className="step-name truncate">{message.subagent_name}</span>
      <span className="gist truncate">reported back</span>
    </>
  );
  return (
    <article className="steps" aria-label={`Report of ${message.subagent_name}`}>
      <div className="step">
        <Disclosure summary={summary}>
          <Markdown text={message.content?.replace(`Subagent (reference: ${child})`, "It") ?? ""} />
          <Link href={threadHref(child)}>Open its thread</Link>
        </Disclosure>
      </div>
    </article>
  );
}
