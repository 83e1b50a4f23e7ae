import type { Approval, Interrupt } from "everthread/client";

import { prettyJson } from "../api/json";
import { Verbatim } from "../ui/Verbatim";

const OPERATIONS: Record<string, string | undefined> = {
  readFile: "Read a file",
  writeFile: "Write a file",
  listDir: "List a folder",
};

export function questionOf(prompt: Approval): string {
  if (prompt.kind === "tool") return `Run ${prompt.detail.toolName}?`;
  if (prompt.kind === "subagent") return `Hand a task to ${prompt.detail.subagentName}?`;
  if (prompt.kind === "path") return `${OPERATIONS[prompt.detail.operation] ?? "Use a path"} outside the workspace?`;
  if (prompt.kind === "command") return "Run this command?";
  return prompt.detail.newContent ? "Replace this memory?" : "Forget this memory?";
}

/** What would happen, in full wherever the server gives it. */
export function Subject({ interrupt: { value: prompt, args } }: { interrupt: Interrupt<Approval> }) {
  if (prompt.kind === "tool")
    return <Verbatim caption="Arguments" text={args ? prettyJson(args) : prompt.detail.argsPreview} />;
  if (prompt.kind === "command") return <Verbatim plain caption="Command" text={prompt.detail.command} />;
  if (prompt.kind === "subagent") {
    return (
      <Verbatim plain caption="Task" text={typeof args?.input === "string" ? args.input : prompt.detail.inputPreview} />
    );
  }
  if (prompt.kind === "path") {
    return (
      <>
        <Verbatim plain caption="Path" text={prompt.detail.path} />
        {args && prompt.detail.operation === "writeFile" && <Verbatim caption="Arguments" text={prettyJson(args)} />}
      </>
    );
  }
  if (!prompt.detail.newContent) return <Verbatim plain caption="Memory" text={prompt.detail.oldContent} />;
  return (
    <div className="side-by-side">
      <Verbatim plain caption="Old" text={prompt.detail.oldContent} />
      <Verbatim plain caption="New" text={prompt.detail.newContent} />
    </div>
  );
}
