import type { ApiError } from "everthread/client";

import { Store } from "../ui/store";

/** Whether the latest read failed to reach the server. */
export const isOffline = new Store(false);

/** A proxy answers 502 or 504 for a server that it cannot reach. */
export const isOutage = ({ code, status }: ApiError): boolean =>
  code === "unreachable" || status === 502 || status === 504;
