// Reads a guide's code blocks as the steps that they ask of a reader. docs/architecture.md has the conventions.

import { marked } from "marked";

export type Step =
  | { does: "save" | "change"; path: string; text: string }
  | { does: "serve"; port: number; text: string }
  | { does: "run"; text: string; prints?: string };

/** Throws on a block that is no step, so that a guide holds no code that is not tried. */
export function stepsOf(markdown: string): Step[] {
  const steps: Step[] = [];
  let lead = "";
  void marked.walkTokens(marked.lexer(markdown), (token) => {
    if (token.type === "paragraph") lead = token.text;
    if (token.type !== "code") return;
    const { text, lang = "" } = token;
    const path = /`([^`]+)`:$/.exec(lead)?.[1];
    const port = /^sh serves=(\d+)$/.exec(lang)?.[1];
    const last = steps.at(-1);
    if (port) steps.push({ does: "serve", port: Number(port), text });
    else if (lang === "sh") steps.push({ does: "run", text });
    else if (lang === "text" && last?.does === "run" && last.prints === undefined) last.prints = text;
    else if (path) steps.push({ does: lang === "diff" ? "change" : "save", path, text });
    else throw new Error(`This block is no command, output or file:\n${token.raw}`);
    lead = "";
  });
  return steps;
}

/** The pattern for all of an output, in which `…` stands for any text. */
export function patternOf(prints: string): RegExp {
  const pieces = prints.split("…").map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "s");
}

/** Applies a diff of one hunk, whose old lines must stand in `text` exactly once. */
export function applyDiff(text: string, diff: string): string {
  const without = (sign: string) =>
    diff
      .split("\n")
      .filter((line) => !line.startsWith(sign))
      .map((line) => `${line.slice(1)}\n`)
      .join("");
  const around = text.split(without("+"));
  if (around.length !== 2) throw new Error(`This diff fits ${around.length - 1} places:\n${diff}`);
  return around.join(without("-"));
}
