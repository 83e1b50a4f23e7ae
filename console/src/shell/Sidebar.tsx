import { Brain, LogOut, type LucideIcon, ShieldCheck, SquarePen, SunMoon, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useRoute } from "wouter";

import { useMe } from "../api/hooks";
import { useInbox } from "../approvals/useInbox";
import { signOut } from "../session/session";
import { ThreadList } from "../threads/ThreadList";
import { IconButton } from "../ui/Button";
import { Badge, ErrorNotice } from "../ui/feedback";
import { Logo } from "../ui/Logo";
import { useAction } from "../ui/useAction";
import { switchTheme } from "./theme";

export function Sidebar({ onClose }: { onClose: () => void }) {
  const me = useMe().data;
  const { interrupts = [], hasMore } = useInbox();
  const leave = useAction(signOut);
  return (
    <>
      <div className="brand">
        <Logo size={24} />
        <strong>Everthread</strong>
        <IconButton className="narrow-only" icon={X} label="Close menu" onClick={onClose} />
      </div>
      <nav aria-label="Main">
        <NavLink href="/" icon={SquarePen}>
          New thread
        </NavLink>
        <NavLink href="/approvals" icon={ShieldCheck}>
          Approvals{" "}
          {interrupts.length > 0 && (
            <Badge tone="warning">
              {interrupts.length}
              {hasMore && "+"}
            </Badge>
          )}
        </NavLink>
        <NavLink href="/memory" icon={Brain}>
          Memory
        </NavLink>
      </nav>
      <ThreadList />
      <ErrorNotice error={leave.error} />
      <footer className="account">
        <span className="truncate muted">
          Signed in as <strong>{me?.id}</strong>
        </span>
        <IconButton icon={SunMoon} label="Switch theme" onClick={switchTheme} />
        <IconButton icon={LogOut} label="Sign out" onClick={() => leave.run()} />
      </footer>
    </>
  );
}

function NavLink({ href, icon: Icon, children }: { href: string; icon: LucideIcon; children: ReactNode }) {
  const [isCurrent] = useRoute(href === "/" ? href : `${href}/*?`);
  return (
    <Link href={href} className="nav-link" aria-current={isCurrent ? "page" : undefined}>
      <Icon />
      {children}
    </Link>
  );
}
