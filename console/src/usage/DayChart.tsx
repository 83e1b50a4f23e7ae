import { Bar, BarChart, CartesianGrid, Legend, Tooltip, XAxis, YAxis } from "recharts";

import { formatCost, formatNumber } from "../ui/format";
import type { Group, Measure } from "./report";

const SERIES = {
  tokens: [
    { dataKey: "input_tokens", name: "Input", fill: "var(--accent)" },
    { dataKey: "output_tokens", name: "Output", fill: "var(--violet)" },
  ],
  cost: [{ dataKey: "cost", name: "Cost", fill: "var(--accent)" }],
};
const AXIS = { stroke: "var(--text-muted)", fontSize: 12, tickLine: false, axisLine: false };
const TOOLTIP = { border: "1px solid var(--border)", borderRadius: 8, background: "var(--bg-raised)" };

const formatDay = (day: unknown): string =>
  new Date(String(day)).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

const compact = (amount: number): string =>
  amount.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The chart's library is large, so this is loaded on demand. The arrow keys go from day to day. */
export default function DayChart({ days, groups, measure }: { days: string[]; groups: Group[]; measure: Measure }) {
  const byDay = new Map(groups.map((group) => [group.day, group]));
  const data = days.map((day) => byDay.get(day) ?? { day, input_tokens: 0, output_tokens: 0, cost: 0 });
  const format = measure === "cost" ? formatCost : formatNumber;
  return (
    <BarChart responsive width="100%" height="100%" data={data} title={`${measure} by day, in UTC`}>
      <CartesianGrid vertical={false} stroke="var(--border)" />
      <XAxis dataKey="day" tickFormatter={formatDay} minTickGap={24} {...AXIS} />
      <YAxis width="auto" tickFormatter={compact} {...AXIS} />
      <Tooltip
        labelFormatter={formatDay}
        formatter={(amount) => format(Number(amount))}
        contentStyle={TOOLTIP}
        cursor={{ fill: "var(--bg-hover)" }}
        isAnimationActive={false}
      />
      {measure === "tokens" && <Legend iconType="circle" iconSize={8} />}
      {SERIES[measure].map((series) => (
        <Bar key={series.dataKey} {...series} stackId="day" maxBarSize={40} isAnimationActive={false} />
      ))}
    </BarChart>
  );
}
