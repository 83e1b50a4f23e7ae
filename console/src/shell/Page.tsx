import { Menu } from "lucide-react";
import { createContext, type ReactNode, use } from "react";

import { useWaitingCount } from "../inbox/useWaiting";
import { IconButton } from "../ui/Button";

/** Opens the sidebar, which is a drawer on a narrow screen. */
export const OpenMenu = createContext(() => {});

interface HeaderProps {
  title: string;
  /** What stands just after the title. */
  beside?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, beside, children }: HeaderProps) {
  const waiting = useWaitingCount();
  return (
    <header className="page-header">
      <title>{`${waiting ? `(${waiting}) ` : ""}${title} · Everthread`}</title>
      <IconButton className="narrow-only" icon={Menu} label="Open menu" onClick={use(OpenMenu)} />
      <div className="page-title">
        <h1 className="truncate" dir="auto">
          {title}
        </h1>
        {beside}
      </div>
      {children}
    </header>
  );
}

/** A centred column that scrolls. */
export function PageBody({ children }: { children: ReactNode }) {
  return (
    <div className="page-body" data-scrolls tabIndex={0}>
      <div className="column stack">{children}</div>
    </div>
  );
}

export function Page({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <>
      <PageHeader title={title}>{actions}</PageHeader>
      <PageBody>{children}</PageBody>
    </>
  );
}
