import type { ApiError } from "everthread/client";
import type { ReactNode } from "react";

import { isOutage } from "../api/connection";
import type { Read } from "../api/hooks";
import { Button } from "./Button";
import { Loading, Notice } from "./feedback";

type Attempt = { error?: ApiError; mutate: () => unknown };

/** Shows what has been read, which stays through a failure to read it again, or else why there is nothing yet. */
export function Loaded<T>({ read, children }: { read: Read<T>; children: (data: T) => ReactNode }) {
  if (read.data === undefined) return <Pending read={read} />;
  return (
    <>
      {read.error && !isOutage(read.error) && <Pending read={read} />}
      {children(read.data)}
    </>
  );
}

/** A read that is under way, cannot reach the server, or has failed. */
export function Pending({ read: { error, mutate } }: { read: Attempt }) {
  if (!error) return <Loading />;
  if (isOutage(error)) return <Notice tone="warning">This will load when the server can be reached.</Notice>;
  return (
    <Notice tone="danger" action={error.isPassing && <Button onClick={() => mutate()}>Try again</Button>}>
      {error.message}
    </Notice>
  );
}
