import type { ElementContent, Root } from "hast";
import { Image } from "lucide-react";
import { type ComponentProps, memo, useId } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";

import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";

import { Boundary } from "./Boundary";
import { CodeBlock } from "./CodeBlock";

const COMPONENTS: Components = { a: Anchor, img: ImageLink, pre: Code, table: Table };

/** Renders text that nobody vouches for. HTML in it stays text, and it makes the browser fetch nothing. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const footnotePrefix = useId();
  return (
    <div className="markdown">
      {/* Markdown that is nested deeply enough overflows the parser's stack. */}
      <Boundary fallback={<p className="unparsed">{text}</p>}>
        <ReactMarkdown
          components={COMPONENTS}
          // A single tilde means "about", or a home folder.
          remarkPlugins={[[remarkGfm, { singleTilde: false }], remarkBreaks]}
          rehypePlugins={[ownDirections]}
          remarkRehypeOptions={{
            clobberPrefix: footnotePrefix,
            footnoteLabelProperties: { className: ["visually-hidden"] },
          }}
          urlTransform={safeUrl}
        >
          {text}
        </ReactMarkdown>
      </Boundary>
    </div>
  );
});

/** Has each block run in the direction of its own first letter. */
const ownDirections = () => (root: Root) => {
  for (const block of root.children) if (block.type === "element") block.properties.dir = "auto";
};

/** Lets through footnotes, mail, and the web beyond this server, where a link would carry the reader's cookie. */
function safeUrl(address: string): string | undefined {
  if (/^#[\w-]+$/.test(address)) return address;
  if (!/^(https?:\/\/|mailto:)/i.test(address) || !URL.canParse(address)) return undefined;
  return new URL(address).origin === location.origin ? undefined : address;
}

function Anchor({ href, id, children }: ComponentProps<"a">) {
  if (!href) return children;
  if (href.startsWith("#"))
    return (
      <a href={href} id={id}>
        {children}
      </a>
    );
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Loading an image would hand its host whatever the model put in the address. */
function ImageLink({ src, alt }: ComponentProps<"img">) {
  return (
    <Anchor href={src}>
      <span className="image-link">
        <Image />
        {alt || "Image"}
      </span>
    </Anchor>
  );
}

function Code({ node }: ExtraProps) {
  const code = node?.children[0];
  if (code?.type !== "element") return null;
  const language = /language-([^,]+)/.exec(String(code.properties.className))?.[1];
  return <CodeBlock language={language} code={textOf(code).trimEnd()} />;
}

function Table({ children }: ComponentProps<"table">) {
  return (
    <div className="table-scroll" dir="auto" tabIndex={0}>
      <table>{children}</table>
    </div>
  );
}

function textOf(node: ElementContent): string {
  return node.type === "element" ? node.children.map(textOf).join("") : node.type === "text" ? node.value : "";
}
