//! Snapshots of what each protocol sends in the same ten scenarios. A changed snapshot is a change that clients see.
//!
//! Each scenario is played twice: once over the Agent Protocol, with a WebSocket watching, and once over AG-UI.
//! `INSTA_UPDATE=always` rewrites the snapshots.

pub(crate) mod normalise;
mod scene;

use everthread_testkit::*;

use self::scene::Scene;

macro_rules! transcripts {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            #[tokio::test]
            async fn is_sent_as_recorded() {
                everthread_testkit::needs!("python3");
                let transcript = super::scene::record(super::$scenario).await;
                insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                    insta::assert_snapshot!(stringify!($scenario), transcript);
                });
            }
        }
    )+};
}

transcripts![
    plain_turn,
    reasoning,
    parallel_tools,
    failed_call,
    approval,
    subagent,
    approval_in_subagent,
    plan,
    cancel,
    failure,
    reattach,
];

async fn plain_turn(scene: &mut Scene<'_>) {
    scene.start([say("Hello there.")]).await;
    scene.finish().await;
}

async fn reasoning(scene: &mut Scene<'_>) {
    scene
        .start([call("look", json!({ "label": "a" })).thinking("First look."), say("Seen.").thinking("Now say.")])
        .await;
    scene.finish().await;
}

async fn parallel_tools(scene: &mut Scene<'_>) {
    let both = calls([("look", json!({ "label": "slow", "hold": true })), ("work", json!({ "label": "quick" }))]);
    scene.start([both.after_delta(json!({ "content": "Two at once." })), say("Both done.")]).await;
    scene.socket.event("tool_call_done").await;
    scene.app.let_go("slow");
    scene.finish().await;
}

async fn failed_call(scene: &mut Scene<'_>) {
    scene.start([call("boom", json!({})), call("work", json!({ "label": 1 })), say("Both failed.")]).await;
    scene.finish().await;
}

async fn approval(scene: &mut Scene<'_>) {
    let gated = |label| call("gated", json!({ "label": label }));
    scene.start([gated("yes"), gated("no"), say("One of two.")]).await;
    for choice in ["once", "deny"] {
        scene.finish().await;
        scene.restore().await;
        scene.resume(choice).await;
    }
    scene.finish().await;
}

async fn subagent(scene: &mut Scene<'_>) {
    let works = scene.app.script([call("look", json!({ "label": "a" })), say("Found it.").thinking("Here.")]);
    let fails = scene.app.script([fail(400, "no such model")]);
    scene.start([task(&works), task(&fails), say("The clerk found one.")]).await;
    scene.finish().await;
}

async fn approval_in_subagent(scene: &mut Scene<'_>) {
    let asks = scene.app.script([call("gated", json!({ "label": "a" })), say("Filed.")]);
    scene.start([task(&asks), say("The clerk filed it.")]).await;
    scene.finish().await;
    scene.restore().await;
    scene.resume("once").await;
    scene.finish().await;
}

async fn plan(scene: &mut Scene<'_>) {
    let todos = |status| call("writeTodos", json!({ "todos": [{ "content": "Look", "status": status }] }));
    scene.start([todos("in_progress"), todos("completed"), say("As planned.")]).await;
    scene.finish().await;
}

async fn cancel(scene: &mut Scene<'_>) {
    let talks = scene.app.script([say("So far|never")]);
    scene.start([task(&talks)]).await;
    scene.until_said("far").await;
    scene.app.cancel(&scene.thread.id).await.ok();
    scene.finish().await;
}

async fn failure(scene: &mut Scene<'_>) {
    scene.start([say("Half a").broken_off()]).await;
    scene.finish().await;
}

async fn reattach(scene: &mut Scene<'_>) {
    scene.start([say("Earlier.")]).await;
    scene.finish().await;
    let script = scene.start([call("look", json!({ "label": "a" })), say("Before, |after.").thinking("Hm.")]).await;
    scene.until_said("Before, ").await;
    scene.restore().await;
    scene.reattach(|| script.release()).await;
    scene.finish().await;
}

fn task(script: &Script) -> Step {
    call("task", json!({ "subagent": "clerk", "input": &**script }))
}
