import { FileText, FileX, X } from "lucide-react";
import { useCallback } from "react";

import { isPicture } from "../chat/Attachments";
import type { LostFile } from "../session/kept";
import { IconButton } from "../ui/Button";
import { formatBytes } from "../ui/format";

/** A file in a draft. */
export function FileChip({ file, onRemove }: { file: File | LostFile; onRemove: () => void }) {
  const isHere = file instanceof File;
  return (
    <li className="file-chip">
      {!isHere ? <FileX /> : isPicture(file.type) ? <Preview file={file} /> : <FileText />}
      <span className="truncate">{file.name}</span>
      <small className="muted">{isHere ? formatBytes(file.size) : "lost"}</small>
      <IconButton icon={X} label={`Remove ${file.name}`} onClick={onRemove} />
    </li>
  );
}

function Preview({ file }: { file: File }) {
  const show = useCallback(
    (image: HTMLImageElement) => {
      const url = (image.src = URL.createObjectURL(file));
      return () => URL.revokeObjectURL(url);
    },
    [file],
  );
  return <img ref={show} alt="" />;
}
