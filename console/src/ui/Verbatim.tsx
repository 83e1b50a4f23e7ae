import { prettyJson, structureIn } from "../api/json";
import { CopyButton } from "./CopyButton";

/** What ordinary text needs: white space, the selector that colours an emoji, and a joiner after an emoji or in a script. */
const NEEDED = String.raw`[\t\n]|\r\n|(?<=\p{ExtPict})\ufe0f|(?<=\p{ExtPict}\ufe0f?|\p{EMod}|(?![\p{sc=Latn}\p{DI}])[\p{L}\p{M}])[\u200c\u200d]`;
/** Any other character that shows nothing, or that reorders the text around it. */
const UNSEEN = new RegExp(String.raw`((?!${NEEDED})[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}])`, "u");

interface Props {
  caption: string;
  text: string;
  /** JSON is not indented. */
  plain?: boolean;
  /** It is shown at its full height, with nothing to scroll to. */
  whole?: boolean;
  copies?: boolean;
}

/** Text exactly as it is, under a caption. */
export function Verbatim({ caption, text, plain, whole, copies }: Props) {
  const structure = plain ? undefined : structureIn(text);
  const shown = structure ? prettyJson(structure) : text;
  return (
    <figure className="verbatim" data-whole={whole} aria-label={caption}>
      <figcaption>
        {caption}
        {copies && <CopyButton label={`Copy ${caption}`} text={shown} />}
      </figcaption>
      <pre tabIndex={whole ? undefined : 0}>
        <Exact text={shown} />
      </pre>
    </figure>
  );
}

/** Text in which nothing can hide: a character that would not show is given by its code. */
export function Exact({ text }: { text: string }) {
  if (!text) return <i className="muted">empty</i>;
  return text.split(UNSEEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="unseen">
        U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}
      </mark>
    ),
  );
}
