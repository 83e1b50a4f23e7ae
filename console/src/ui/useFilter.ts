import { useSearchParams } from "wouter";

/** A page's filter, kept in its address so that Back and a link bring it along. An empty value selects all. */
export function useFilter<Name extends string>(
  defaults: Record<Name, string>,
): [Record<Name, string>, (change: Partial<Record<Name, string>>) => void] {
  const [parameters, setParameters] = useSearchParams();
  const entries = Object.entries<string>(defaults).map(([name, usual]) => [name, parameters.get(name) ?? usual]);
  const filter: Record<Name, string> = Object.fromEntries(entries);
  function change(changed: Partial<Record<Name, string>>) {
    const all = Object.entries<string>({ ...filter, ...changed });
    setParameters(new URLSearchParams(all.filter(([name, value]) => value !== defaults[name as Name])), {
      replace: true,
    });
  }
  return [filter, change];
}
