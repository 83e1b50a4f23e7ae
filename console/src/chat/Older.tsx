import { useEffect, useEffectEvent } from "react";

import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { useNear } from "../ui/useNear";

/** Stands above the oldest message that is loaded, and loads one page more when it is scrolled near. */
export function Older({ load }: { load: () => Promise<void> }) {
  const { ref, isNear } = useNear(false);
  const { run, busy, error } = useAction(load);
  const loadOnce = useEffectEvent(() => busy || error || run());
  useEffect(() => void (isNear && loadOnce()), [isNear]);
  return (
    <div ref={ref} className="older">
      <ErrorNotice error={error} />
      <Button busy={busy} onClick={() => run()}>
        Show earlier messages
      </Button>
    </div>
  );
}
