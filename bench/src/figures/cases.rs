//! How long `everthread test` takes, from its start to its end.

use std::{fs, time::Instant};

use crate::{
    Result, load, process,
    report::{Readings, Row, Target, Unit},
    rig::{self, Rig},
};

const TOOL: &str = "def lookup_order(order_id: str) -> str:\n    return f'{order_id} has shipped'\n";

pub(super) async fn measure(rig: &Rig) -> Result<Row> {
    let (app, count) = (rig::scratch()?, rig.size(200, 20));
    for folder in ["agents/support/tools", "cases"] {
        fs::create_dir_all(app.path().join(folder))?;
    }
    fs::write(app.path().join("agents/support/agent.md"), "You help customers.")?;
    fs::write(app.path().join("agents/support/tools/lookup_order.py"), TOOL)?;
    fs::write(app.path().join("cases/orders.yaml"), String::from_iter((0..count).map(case)))?;

    let seconds = load::median_of(rig.size(5, 1), async || {
        let start = Instant::now();
        let said = process::output(process::clean_command(&rig.binary, app.path()).arg("test"))?;
        if said.contains(&format!("\n{count} passed")) { Ok(start.elapsed()) } else { Err(said.into()) }
    });
    let label = format!("{count} scripted cases with a Python tool");
    Ok(Row::new(label, Unit::Seconds, Readings::alone(seconds.await?), rig.size(Some(Target::AtMost(5.0)), None)))
}

/// The tool really runs.
fn case(n: usize) -> String {
    format!(
        "- name: order {n}
  agent: support
  say: Where is order A-{n}?
  model: [call: {{ lookup_order: {{ order_id: A-{n} }} }}, say: '{{result}}']
  expect: {{ calls: [lookup_order], contains: A-{n} has shipped }}
"
    )
}
