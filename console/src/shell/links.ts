export const threadHref = (id: string): string => `/threads/${encodeURIComponent(id)}`;

export const runHref = (id: string): string => `/runs/${encodeURIComponent(id)}`;

export const routeHref = (route: string): string => `/agents?${new URLSearchParams({ route })}`;

/** The router decodes a path with `decodeURI`, which leaves these characters of an id escaped. */
export const idIn = (segment: string): string => segment.replace(/%(2[346BCF]|3[ABDF]|40)/g, decodeURIComponent);
