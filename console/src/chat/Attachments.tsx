import type { Attachment } from "everthread/client";
import { FileText } from "lucide-react";
import { use } from "react";

import { client } from "../api/client";
import { formatBytes } from "../ui/format";
import { ChatContext } from "./context";

/** The kinds of image that the server lets a browser show. */
export const isPicture = (mimeType: string): boolean => /^image\/(png|jpeg|gif|webp|avif)$/.test(mimeType);

export function Attachments({ attachments }: { attachments: Attachment[] }) {
  const { threadId } = use(ChatContext);
  return (
    <ul className="attachments row plain-list" aria-label="Attachments">
      {attachments.map(({ id, path, name, mimeType, size }) => (
        <li key={id}>
          <a href={client.files.url(threadId, path)} target="_blank" rel="noreferrer">
            {isPicture(mimeType) ? (
              <img src={client.files.url(threadId, path)} alt={name} />
            ) : (
              <span className="file-chip">
                <FileText />
                <span className="truncate">{name}</span>
                <small className="muted">{formatBytes(size)}</small>
              </span>
            )}
          </a>
        </li>
      ))}
    </ul>
  );
}
