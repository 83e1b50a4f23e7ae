import { formatDuration, formatNumber, formatTime } from "../ui/format";
import { useNow } from "../ui/useNow";
import { BarRow } from "./BarRow";
import { covered, extentOf, placed, scaleOf, WAITS } from "./time";
import type { Bar, Turn } from "./turns";

/** Milliseconds between two drawings of a turn that goes on. */
const FRAME = 200;
/** A turn with more bars than this is drawn only once a second. */
const MANY = 100;

const TOTALS: [label: string, kinds: Bar["kind"][]][] = [
  ["Model", ["model", "summary"]],
  ["Tools", ["tool"]],
  ["Code", ["step"]],
  ["Waiting", WAITS],
];

/** `untitled` is the heading of a turn that no message opened. */
export function Waterfall({ threadId, turn, untitled }: { threadId: string; turn: Turn; untitled: string }) {
  const goesOn = turn.bars.some(({ ended_at }) => ended_at === null);
  useNow(goesOn ? (turn.bars.length > MANY ? 1000 : FRAME) : undefined);
  const bars = placed(turn.bars, Date.now() * 1000 + turn.skew);
  const { start, end } = extentOf(bars);
  const scale = scaleOf(bars);
  const title = turn.report_of ? `Report from ${turn.report_of}` : turn.title || untitled;
  const tokens = bars.reduce((sum, { usage }) => sum + (usage?.total_tokens ?? 0), 0);
  return (
    <article className="card waterfall" aria-label={title}>
      <header>
        <h2 className="truncate" dir="auto">
          {title}
        </h2>
        <span className="muted wide-only">{formatTime(new Date(start / 1000))}</span>
      </header>
      <dl className="totals">
        <div>
          <dt>Total</dt>
          <dd>{formatDuration(end - start)}</dd>
        </div>
        {TOTALS.map(([label, kinds]) => {
          const counted = bars.filter(({ kind }) => kinds.includes(kind));
          return (
            counted.length > 0 && (
              <div key={label} data-kind={kinds[0]}>
                <dt>{label}</dt>
                <dd>{formatDuration(covered(counted))}</dd>
              </div>
            )
          );
        })}
        {tokens > 0 && (
          <div>
            <dt>Tokens</dt>
            <dd>{formatNumber(tokens)}</dd>
          </div>
        )}
      </dl>
      <ol className="plain-list">
        {bars.map((bar) => (
          <li key={`${bar.kind} ${bar.start} ${bar.tool_call_id}`}>
            <BarRow threadId={threadId} bar={bar} turnStart={start} scale={scale} />
          </li>
        ))}
      </ol>
      {scale.isSqueezed && bars.some(({ kind }) => WAITS.includes(kind)) && (
        <small className="muted">Long waits are drawn shorter.</small>
      )}
    </article>
  );
}
