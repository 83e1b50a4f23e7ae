import { prettyJson, structureIn } from "../api/json";

/** Text exactly as it is, under a caption. JSON is indented, unless it is `plain`. */
export function Verbatim({ caption, text, plain }: { caption: string; text: string; plain?: boolean }) {
  const structure = plain ? undefined : structureIn(text);
  return (
    <figure className="verbatim">
      <figcaption>{caption}</figcaption>
      <pre>{structure ? prettyJson(structure) : text || "(empty)"}</pre>
    </figure>
  );
}
