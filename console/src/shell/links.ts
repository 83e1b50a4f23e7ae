import { CONSOLE } from "../api/root";

export const threadHref = (id: string): string => `/threads/${encodeURIComponent(id)}`;

export const runHref = (id: string): string => `/runs/${encodeURIComponent(id)}`;

export const routeHref = (route: string): string => `/agents?${new URLSearchParams({ route })}`;

/** The second segment of the page's address, still encoded. The router's own is half decoded, which cannot be undone. */
export const encodedId = (): string => location.pathname.slice(CONSOLE.length).split("/")[2] ?? "";
