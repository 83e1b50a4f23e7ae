import { LogOut, SunMoon, X } from "lucide-react";
import { Link, useRoute } from "wouter";

import { useApp } from "../api/hooks";
import { NEW_THREAD } from "../composer/draft";
import { UnsentBadge } from "../composer/Outbox";
import { useWaitingCount } from "../inbox/useWaiting";
import { useMe } from "../session/caller";
import { signOut } from "../session/session";
import { ThreadList } from "../threads/ThreadList";
import { IconButton } from "../ui/Button";
import { Badge, ErrorNotice } from "../ui/feedback";
import { Logo } from "../ui/Logo";
import { useAction } from "../ui/useAction";
import { type Section, SECTIONS } from "./sections";
import { switchTheme } from "./theme";

export function Sidebar({ onClose }: { onClose: () => void }) {
  const me = useMe();
  const app = useApp().data;
  const leave = useAction(signOut);
  const shown = SECTIONS.filter(({ admits, suits }) => (admits?.(me) ?? true) && (!suits || (app && suits(app))));
  return (
    <>
      <div className="brand">
        <Logo size={24} />
        <strong>Everthread</strong>
        <IconButton icon={SunMoon} label="Switch theme" onClick={switchTheme} />
        <IconButton icon={LogOut} label="Sign out" onClick={() => leave.run()} />
        <IconButton className="narrow-only" icon={X} label="Close menu" onClick={onClose} />
      </div>
      <ErrorNotice error={leave.error} />
      <nav className="sections" aria-label="Main">
        {shown.map((section) => (
          <NavLink key={section.href} {...section} />
        ))}
      </nav>
      <ThreadList />
      <footer className="account truncate muted">
        Signed in as <strong>{me.id}</strong>
        {me.tenant && ` of ${me.tenant}`}
      </footer>
    </>
  );
}

function NavLink({ href, name, icon: Icon }: Section) {
  const [isCurrent] = useRoute(href === "/" ? href : `${href}/*?`);
  const waiting = useWaitingCount();
  return (
    <Link href={href} className="nav-link" aria-current={isCurrent ? "page" : undefined}>
      <Icon />
      {name} {href === "/" && <UnsentBadge threadId={NEW_THREAD} />}
      {href === "/inbox" && waiting && <Badge tone="warning">{waiting}</Badge>}
    </Link>
  );
}
