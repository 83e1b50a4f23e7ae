//! The result as a Markdown table, aligned for a terminal, with a line for each target.

use super::{Row, Target, rounded};
use crate::servers::Rival;

const HEADER: [&str; 8] = ["Figure", "Everthread", "nginx", "Agno", "Aegra", "Target", "Ratio", "Result"];

type Line = [String; HEADER.len()];

pub(crate) fn table(rows: &[Row]) -> String {
    let mut lines = vec![HEADER.map(String::from)];
    lines.extend(rows.iter().flat_map(lines_of));
    let widths: [usize; HEADER.len()] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0));
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let show = |line: &Line| {
        let cells: Vec<_> = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |", cells.join(" | "))
    };
    lines.iter().map(show).collect::<Vec<_>>().join("\n")
}

fn lines_of(row: &Row) -> Vec<Line> {
    let mut lines = vec![Line::default(); row.targets.len().max(1)];
    let [nginx, agno, aegra] = [Rival::Nginx, Rival::Agno, Rival::Aegra]
        .map(|rival| row.readings.of(rival).map(|&reading| row.unit.show(reading)).unwrap_or_default());
    lines[0][..5].clone_from_slice(&[row.label.clone(), row.unit.show(row.readings.everthread), nginx, agno, aegra]);
    for (line, &target) in lines.iter_mut().zip(&row.targets) {
        line[5..].clone_from_slice(&verdict(row, target));
    }
    lines
}

/// The target, the ratio that was measured, and whether that meets it.
fn verdict(row: &Row, target: Target) -> [String; 3] {
    let ours = row.readings.everthread;
    let times = |other: f64| format!("{} ×", rounded(ours / other));
    let (wanted, ratio, limit) = match target {
        Target::AtLeast(limit) | Target::AtMost(limit) => (row.unit.show(limit), Some(times(limit)), Some(limit)),
        Target::Times(factor, rival) => {
            let theirs = row.readings.of(rival).copied();
            (format!("{factor} × {rival}"), theirs.map(times), theirs.map(|theirs| theirs * factor))
        }
        Target::Fraction(divisor, rival) => {
            let theirs = row.readings.of(rival).copied();
            let ratio = theirs.map(|theirs| format!("1/{}", rounded(theirs / ours)));
            (format!("1/{divisor} of {rival}"), ratio, theirs.map(|theirs| theirs / divisor))
        }
        Target::Growth { from, factor } => {
            (format!("{factor} × {}", row.unit.show(from)), Some(times(from)), Some(from * factor))
        }
        Target::Excess { over, margin } => {
            (format!("{} + {}", row.unit.show(over), row.unit.show(margin)), None, Some(over + margin))
        }
    };
    let is_met = |limit| if matches!(target, Target::AtLeast(_)) { ours >= limit } else { ours <= limit };
    let result = limit.map_or("", |limit| if is_met(limit) { "met" } else { "missed" });
    [wanted, ratio.unwrap_or_default(), result.to_owned()]
}
