//! The comparisons as SVG: a panel of bars for each, on its own linear scale from zero.

use super::Row;

const COLUMNS: usize = 2;
const MARGIN: usize = 20;
const PANEL_WIDTH: usize = 420;
const LINE: usize = 22;
const NAME_WIDTH: usize = 80;
const LONGEST_BAR: f64 = 250.0;

const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}\
    .page{fill:#fff}.ours{fill:#0969da}.theirs{fill:#afb8c1}\
    @media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}.ours{fill:#4493f8}.theirs{fill:#59636e}}";

pub(crate) fn chart(rows: &[Row]) -> String {
    let compared: Vec<_> = rows.iter().filter(|row| !row.readings.rivals.is_empty()).collect();
    let (mut panels, mut top) = (String::new(), MARGIN);
    for band in compared.chunks(COLUMNS) {
        for (column, row) in band.iter().enumerate() {
            let left = MARGIN + column * PANEL_WIDTH;
            panels += &format!("<g transform=\"translate({left} {top})\">\n{}</g>\n", panel(row));
        }
        let most_rivals = band.iter().map(|row| row.readings.rivals.len()).max().unwrap_or(0);
        top += (most_rivals + 2) * LINE + MARGIN;
    }
    let width = MARGIN + COLUMNS * PANEL_WIDTH;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" viewBox="0 0 {width} {top}" role="img">
<title>Everthread beside nginx, Agno and Aegra. Shorter is better.</title>
<style>{STYLE}</style>
<rect class="page" width="{width}" height="{top}"/>
{panels}</svg>
"#
    )
}

fn panel(row: &Row) -> String {
    let mut bars = vec![("Everthread".to_owned(), "ours", row.readings.everthread)];
    bars.extend(row.readings.rivals.iter().map(|(rival, reading)| (rival.to_string(), "theirs", *reading)));
    let largest = bars.iter().map(|bar| bar.2).fold(0.0, f64::max);

    let mut panel = format!("<text class=\"title\" y=\"12\">{}</text>\n", row.label);
    for (index, (name, class, reading)) in bars.into_iter().enumerate() {
        let (top, length) = ((index + 1) * LINE, (reading / largest * LONGEST_BAR).max(1.0));
        let (baseline, after, shown) = (top + 12, NAME_WIDTH as f64 + length + 6.0, row.unit.show(reading));
        panel += &format!(
            r#"<text y="{baseline}">{name}</text>
<rect class="{class}" x="{NAME_WIDTH}" y="{top}" width="{length:.1}" height="15"/>
<text x="{after:.1}" y="{baseline}">{shown}</text>
"#
        );
    }
    panel
}
