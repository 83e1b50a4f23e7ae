import { type JsonObject, objectIn } from "../api/json";
import { Fields } from "../ui/Fields";
import { Verbatim } from "../ui/Verbatim";
import type { Asked } from "./words";

/** A call's whole arguments. The server leaves them out where its preview has them all. */
export function argsOf({ kind, detail }: Asked, given: JsonObject | null | undefined): JsonObject | undefined {
  if (given) return given;
  if (kind === "subagent") return { subagent: detail.subagentName, input: detail.inputPreview };
  return kind === "tool" ? objectIn(detail.argsPreview) : undefined;
}

/** All that would happen, with nothing to scroll to or unfold. */
export function Subject({ asked, args }: { asked: Asked; args: JsonObject | undefined }) {
  const { kind, detail } = asked;
  if (kind === "tool") return args ? <Arguments args={args} /> : <Text caption="Arguments" text={detail.argsPreview} />;
  if (kind === "command") {
    return (
      <>
        <Text caption="Command" text={detail.command} />
        <Arguments args={args} shown={["command"]} />
      </>
    );
  }
  if (kind === "subagent") {
    return (
      <>
        <Text caption="Task" text={typeof args?.input === "string" ? args.input : detail.inputPreview} />
        <Arguments args={args} shown={["subagent", "input"]} />
      </>
    );
  }
  if (kind === "path") {
    return (
      <>
        <Text caption={detail.operation === "listDir" ? "Folder" : "File"} text={detail.path} />
        <Arguments args={args} shown={["path"]} />
      </>
    );
  }
  if (!detail.newContent) return <Text caption="Memory" text={detail.oldContent} />;
  const { data, ...others } = args ?? {};
  return (
    <>
      <div className="side-by-side">
        <Text caption="Remembered now" text={detail.oldContent} />
        <Text caption="Replace it with" text={detail.newContent} />
      </div>
      <Arguments args={data as JsonObject | undefined} />
      <Arguments args={others} shown={["content"]} />
    </>
  );
}

const Text = (props: { caption: string; text: string }) => <Verbatim plain whole {...props} />;

/** The arguments that are not `shown` already. */
export function Arguments({ args = {}, shown = [] }: { args: JsonObject | undefined; shown?: string[] }) {
  const rest = Object.entries(args).filter(([name]) => !shown.includes(name));
  return (
    rest.length > 0 && (
      <div className="arguments">
        <Fields value={Object.fromEntries(rest)} />
      </div>
    )
  );
}
