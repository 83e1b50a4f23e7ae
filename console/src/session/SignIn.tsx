import { type FormEvent, useState } from "react";

import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/feedback";
import { Logo } from "../ui/Logo";
import { useAction } from "../ui/useAction";
import { signIn } from "./session";

/** `linkError` says why the link that led here did not sign in. */
export function SignIn({ linkError }: { linkError: Error | undefined }) {
  const [token, setToken] = useState("");
  // Somebody else may have been signed in before, so the page starts afresh.
  const action = useAction(() => signIn(token.trim()).then(() => location.reload()));

  function submit(event: FormEvent) {
    event.preventDefault();
    void action.run();
  }

  return (
    <main className="sign-in">
      <form className="card stack" onSubmit={submit}>
        <Logo size={40} />
        <h1>Sign in to Everthread</h1>
        <label className="field">
          Token
          <input type="password" required autoFocus value={token} onChange={(event) => setToken(event.target.value)} />
        </label>
        <ErrorNotice error={action.error ?? linkError} />
        <Button type="submit" variant="primary" busy={action.busy}>
          Sign in
        </Button>
        <p className="muted">
          On your own machine, open the link that <code>everthread dev</code> prints, or paste the token from{" "}
          <code>.everthread/local-token</code>. Elsewhere, use the token or API key that you were given.
        </p>
      </form>
    </main>
  );
}
