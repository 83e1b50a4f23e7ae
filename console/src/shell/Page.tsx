import { Menu } from "lucide-react";
import { createContext, type ReactNode, use } from "react";

import { IconButton } from "../ui/Button";

/** Opens the sidebar, which is a drawer on a narrow screen. */
export const OpenMenu = createContext(() => {});

export function PageHeader({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className="page-header">
      <title>{`${title} · Everthread`}</title>
      <IconButton className="narrow-only" icon={Menu} label="Open menu" onClick={use(OpenMenu)} />
      <h1 className="truncate">{title}</h1>
      {children}
    </header>
  );
}

/** A centred column that scrolls. */
export function PageBody({ children }: { children: ReactNode }) {
  return (
    <div className="page-body">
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
