import type { Thread } from "everthread/client";
import { useState } from "react";

import { draftOn, isBlank, type Role } from "../composer/draft";
import { isAssisting, isOwner, useMe } from "../session/caller";

/**
 * Whom the user writes as. That must not change under their hands: a reply of staff's stays one when the hand-over
 * ends, and a hand-over does not take over a message that is half written.
 */
export function useRole(thread: Thread): Role {
  const me = useMe();
  const hasDraft = (role: Role) => !isBlank(draftOn(thread.id, role).get());
  const [role, setRole] = useState<Role>(() => (!isOwner(me, thread) && hasDraft("assistant") ? "assistant" : "user"));
  if (role === "user" && isAssisting(me, thread) && !hasDraft("user")) setRole("assistant");
  return role;
}
