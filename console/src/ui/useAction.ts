import { useState } from "react";

interface Action<Args extends unknown[]> {
  /** Never rejects: a failure becomes `error`. */
  run: (...args: Args) => Promise<void>;
  busy: boolean;
  error: Error | undefined;
}

/** Tracks something that the user asked for, so that a view can show that it is under way or why it failed. */
export function useAction<Args extends unknown[]>(act: (...args: Args) => Promise<unknown>): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  async function run(...args: Args) {
    setState({ busy: true });
    try {
      await act(...args);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error instanceof Error ? error : new Error(String(error)) });
    }
  }
  return { run, busy: state.busy, error: state.error };
}
