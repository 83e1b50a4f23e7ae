export const threadHref = (id: string): string => `/threads/${encodeURIComponent(id)}`;

/** The router decodes a path with `decodeURI`, which leaves these characters of an id escaped. */
export const threadIdIn = (segment: string): string => segment.replace(/%(2[346BCF]|3[ABDF]|40)/g, decodeURIComponent);
