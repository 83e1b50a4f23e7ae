import type { ApiError } from "everthread/client";
import { SWRConfig, type SWRConfiguration } from "swr";
import { Router } from "wouter";

import { client } from "./api/client";
import { POLL, useMe } from "./api/hooks";
import { CONSOLE } from "./api/root";
import { noticeSignOut } from "./session/session";
import { SignIn } from "./session/SignIn";
import { Routes } from "./shell/Routes";
import { Shell } from "./shell/Shell";
import { ErrorNotice, Loading } from "./ui/feedback";

const READS: SWRConfiguration<unknown, ApiError> = {
  fetcher: (path: string) => client.request(path),
  dedupingInterval: 500,
  onError(error, path) {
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
  const { data: me, error } = useMe();
  if (error?.status === 401) return <SignIn linkError={linkError} />;
  if (me)
    return (
      <Shell>
        <Routes />
      </Shell>
    );
  return error ? (
    <main className="column">
      <ErrorNotice error={error} />
    </main>
  ) : (
    <Loading />
  );
}
