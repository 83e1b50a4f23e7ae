import type { ApiError, Me } from "everthread/client";
import useSWR, { SWRConfig, type SWRConfiguration } from "swr";
import { Router } from "wouter";

import { client } from "./api/client";
import { isOffline, isOutage } from "./api/connection";
import { POLL } from "./api/hooks";
import { CONSOLE } from "./api/root";
import { Caller } from "./session/caller";
import { claimPage } from "./session/kept";
import { noticeSignOut } from "./session/session";
import { SignIn } from "./session/SignIn";
import { Routes } from "./shell/Routes";
import { Shell } from "./shell/Shell";
import { Pending } from "./ui/Loaded";

const READS: SWRConfiguration<unknown, ApiError> = {
  fetcher: (path: string) => client.request(path),
  dedupingInterval: 500,
  // A browser with no network still reaches a server on its own machine.
  isOnline: () => true,
  onSuccess: () => isOffline.set(false),
  onError(error, path) {
    isOffline.set(isOutage(error));
    if (path !== "/api/me") noticeSignOut(error);
  },
  // At a steady pace, so that the page is back within moments of a restart.
  onErrorRetry(error, _path, _config, retry, options) {
    if (error.isPassing) setTimeout(() => retry(options), POLL);
  },
};

export function App({ linkError }: { linkError: Error | undefined }) {
  return (
    <SWRConfig value={READS}>
      <Router base={CONSOLE}>
        <Gate linkError={linkError} />
      </Router>
    </SWRConfig>
  );
}

function Gate({ linkError }: { linkError: Error | undefined }) {
  const me = useSWR<Me, ApiError>("/api/me", (path: string) => client.request<Me>(path).then(claimPage));
  if (me.error?.status === 401) return <SignIn linkError={linkError} />;
  if (!me.data) {
    return (
      <main className="column">
        <Pending read={me} />
      </main>
    );
  }
  return (
    <Caller value={me.data}>
      <Shell>
        <Routes />
      </Shell>
    </Caller>
  );
}
