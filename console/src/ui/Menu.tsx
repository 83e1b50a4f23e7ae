import { Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, useId } from "react";

import { Button, IconButton } from "./Button";

/** A button that shows further actions. The browser gives it Escape, the focus and clicks outside. */
export function Menu({ label, children }: { label: string; children: ReactNode }) {
  const id = useId();
  return (
    <>
      <IconButton icon={Ellipsis} label={label} popoverTarget={id} />
      <div id={id} className="menu" popover="auto" onClickCapture={({ currentTarget }) => currentTarget.hidePopover()}>
        {children}
      </div>
    </>
  );
}

export function MenuItem({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick: () => void }) {
  return (
    <Button variant="quiet" onClick={onClick}>
      <Icon />
      {label}
    </Button>
  );
}
