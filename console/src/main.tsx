// oxlint-disable-next-line import/no-unassigned-import -- the bundler turns this into the page's style sheet
import "./styles/index.css";

import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

import { CONSOLE } from "./api/root";
import { App } from "./App";
import { followOtherTabs, signIn, takeLinkToken } from "./session/session";
import { restoreTheme } from "./shell/theme";

async function start(): Promise<void> {
  restoreTheme();
  followOtherTabs();
  // The page links to its icon relatively, and the browser would look for it anew from each view's address.
  document.querySelector("link[rel=icon]")?.setAttribute("href", `${CONSOLE}/logo.svg`);
  const token = takeLinkToken();
  const linkError = token
    ? await signIn(token).then(
        () => undefined,
        (error: Error) => error,
      )
    : undefined;
  createRoot(document.getElementById("root")!).render(
    <StrictMode>
      <App linkError={linkError} />
    </StrictMode>,
  );
}

// A link that differs from the open page only in its token does not load the page by itself.
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#token=")) location.reload();
});

void start();
