//! What a real agent does all day: rounds of a tool on a long thread, each of which sends that thread again.

use serde_json::{Value, json};

use super::{EVERTHREAD, with_server};
use crate::{
    Result,
    load::{self, new_thread},
    report::{Readings, Row, Target, Unit},
    rig::Rig,
    script::{ANSWER, Script, THREAD_BYTES, TOOL_ROUNDS},
    servers::{
        Contender,
        Rival::Nginx,
        Server,
        everthread::{Caller, User, route},
    },
};

/// Each turn adds to its thread, so a thread takes only this many, which make it a tenth longer.
const TURNS_ON_A_THREAD: usize = 10;
const EARLIER_MESSAGES: usize = 100;

pub(super) async fn measure(rig: &Rig) -> Result<Row> {
    let count = load::AT_ONCE * rig.size(5, 1);
    let (ours, requests) = with_server(rig, EVERTHREAD, Script::Agentic, async |server| {
        let threads = load::gather(count, async |_| long_thread(server).await).await?;
        server.turn(&threads[0]).await?;
        let requests = rig.latest_requests().await?;
        Ok((cpu_per_turn(server, count, async |index| server.turn(&threads[index]).await).await?, requests))
    })
    .await?;
    let mut readings = Readings::alone(ours);
    if rig.includes(Nginx) {
        let theirs = with_server(rig, Contender::Rival(Nginx), Script::Agentic, async |server| {
            cpu_per_turn(server, count, async |_| server.relay(&requests).await).await
        });
        readings.rivals.push((Nginx, theirs.await?));
    }
    let label = format!("CPU per turn of {TOOL_ROUNDS} tool rounds on a thread of {} kB", THREAD_BYTES / 1000);
    Ok(Row::new(label, Unit::Seconds, readings, [Target::Times(4.0, Nginx)]))
}

/// Each client takes the next of the threads, and all the turns on it.
async fn cpu_per_turn(server: &Server, threads: usize, turn: impl AsyncFn(usize) -> Result) -> Result<f64> {
    let all_turns = async |index| -> Result {
        for _ in 0..TURNS_ON_A_THREAD {
            turn(index).await?;
        }
        Ok(())
    };
    let spent = server.spent_on(load::gather(threads, all_turns)).await?;
    Ok(spent.cpu.as_secs_f64() / (threads * TURNS_ON_A_THREAD) as f64)
}

async fn long_thread(server: &Server) -> Result<String> {
    let (thread, caller) = (new_thread(), Caller { server, user: User::Busy });
    caller.run(&route(Script::Agentic), &thread, earlier_messages(), "completed").await?;
    Ok(thread)
}

/// Like prose and code, each has a line break or a quotation mark about every 40 bytes, which JSON must escape.
fn earlier_messages() -> Value {
    let words = Vec::from_iter(ANSWER.split(' '));
    let lines = words.chunks(28).map(|line| format!("{} \"{}\"\n", line[1..].join(" "), line[0]));
    let text = String::from_iter(String::from_iter(lines).chars().cycle().take(THREAD_BYTES / EARLIER_MESSAGES));
    let roles = ["assistant", "user"].into_iter().cycle().take(EARLIER_MESSAGES);
    json!({"messages": Vec::from_iter(roles.map(|role| json!({"role": role, "content": text})))})
}
