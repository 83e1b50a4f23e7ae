// Who is signed in, and what that lets them do. The server decides; this only hides what it would refuse.

import type { Me, Thread } from "everthread/client";
import { createContext, use } from "react";

interface Owned {
  user_id: string;
  tenant?: string | null;
}

export const Caller = createContext<Me>({ id: "", roles: [], admin: false });

export const useMe = (): Me => use(Caller);

export const isOperator = (me: Me): boolean => me.admin && !me.tenant;

export const isOwner = (me: Me, { user_id, tenant }: Owned): boolean =>
  me.id === user_id && (me.tenant ?? null) === (tenant ?? null);

export const hasRole = (me: Me, roles: string[]): boolean => me.admin || roles.some((role) => me.roles.includes(role));

/** Whether the user answers on somebody else's thread in its agent's place. */
export const isAssisting = (me: Me, thread: Thread): boolean => Boolean(thread.handover) && !isOwner(me, thread);

/** A user's id, with their tenant where that is not the reader's. */
export const nameOf = (me: Me, { user_id, tenant }: Owned): string =>
  tenant && tenant !== me.tenant ? `${user_id} of ${tenant}` : user_id;
