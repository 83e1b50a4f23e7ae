import { Link } from "wouter";

interface Props {
  label: string;
  /** The address of the first tab. Each other one's has its name added. */
  base: string;
  /** Each name with its words. */
  tabs: Record<string, string>;
  current: string | undefined;
}

export function Tabs({ label, base, tabs, current }: Props) {
  const chosen = current && Object.hasOwn(tabs, current) ? current : Object.keys(tabs)[0];
  return (
    <nav className="tabs" aria-label={label}>
      {Object.entries(tabs).map(([name, words], index) => (
        <Link key={name} href={index ? `${base}/${name}` : base} aria-current={name === chosen ? "page" : undefined}>
          {words}
        </Link>
      ))}
    </nav>
  );
}
