import { Notice } from "../ui/feedback";

export function NoModel({ expanded }: { expanded?: boolean }) {
  return (
    <Notice>
      <details className="no-model" open={expanded}>
        <summary>
          <strong>No model is connected</strong>, so the answers are scripted.
        </summary>
        <p>
          To connect one, put a key such as <code>OPENAI_API_KEY</code>, <code>ANTHROPIC_API_KEY</code> or{" "}
          <code>GEMINI_API_KEY</code> in the app's <code>.env</code>. For a local one, set{" "}
          <code>model = "ollama/qwen3"</code> in <code>everthread.toml</code>. Remove any <code>model</code> that starts
          with <code>scripted/</code>.
        </p>
      </details>
    </Notice>
  );
}
