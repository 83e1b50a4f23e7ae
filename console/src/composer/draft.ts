import { kept, type LostFile } from "../session/kept";
import { formatBytes } from "../ui/format";
import type { Store } from "../ui/store";

/** Stands for the id of a thread that is yet to be made. No thread has an empty one. */
export const NEW_THREAD = "";

/** A message that is being written. */
export interface Draft {
  text: string;
  files: (File | LostFile)[];
}

export const BLANK: Draft = { text: "", files: [] };

/** Staff write as the `assistant`. */
export type Role = "user" | "assistant";

export const draftOn = (threadId: string, role: Role): Store<Draft> => kept(`draft.${role}.${threadId}`, BLANK);

export const joined = (first: Draft, second: Draft): Draft => ({
  text: [first.text, second.text].filter(Boolean).join("\n"),
  files: [...first.files, ...second.files],
});

export const isBlank = ({ text, files }: Draft): boolean => text.trim() === "" && files.length === 0;

/** Why the server could not take it, if that is known beforehand. `limit` is the most bytes that a body may have. */
export function obstacleTo({ text, files }: Draft, limit = Infinity): string | undefined {
  const lost = files.find((file) => !(file instanceof File));
  if (lost) return `${lost.name} was lost when the page was loaded again. Remove it, and attach it anew.`;
  const attachments = (files as File[]).map(({ name, type }) => ({ name, mimeType: type, data: "" }));
  const envelope = new Blob([JSON.stringify({ role: "assistant", content: text, attachments })]).size;
  const bytes = (files as File[]).reduce((sum, { size }) => sum + size, 0);
  const base64 = (files as File[]).reduce((sum, { size }) => sum + Math.ceil(size / 3) * 4, 0);
  if (envelope + base64 <= limit) return undefined;
  if (envelope > limit) return `This text is too long. A message may have ${formatBytes(limit)}.`;
  const room = formatBytes(Math.floor(((limit - envelope) * 3) / 4));
  return `This is too large to send: ${formatBytes(bytes)} of files, where a message has room for ${room}.`;
}
