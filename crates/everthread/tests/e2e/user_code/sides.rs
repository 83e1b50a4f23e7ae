//! Other pairs than an interrupt on side A and a human on side B.

use super::*;

scenarios![a_handler_on_side_b_answers_the_prompt, both_prompt_sides_have_the_tools_and_see_only_their_own_calls];

fn debate(app: AppBuilder, front_matter: &str) -> AppBuilder {
    app.agent("debate", &format!("side_b: prompt\n{front_matter}")).file("agents/debate/side_b.md", "Argue against.")
}

#[tokio::test]
async fn a_human_on_side_a_sends_as_the_assistant_and_no_cap_binds() {
    let (app, thread) = started(debate(app(), "side_a: human\nmax_session_turns: 1"), "debate").await;
    for _ in 0..2 {
        let script = app.script([say("I object")]);
        thread.send(json!({ "role": "assistant", "content": *script })).await.ok();
        assert_eq!(thread.settled().await, "idle stop_on_response");
        let (history, transcript) = (script.history(), thread.transcript().await);
        assert_eq!([&history[0], history.last().unwrap()], ["system: Argue against.", &format!("user: {}", &*script)]);
        assert!(transcript.ends_with(&[format!("assistant: {}", &*script), "user: I object".into()]), "{transcript:?}");
    }
}

async fn a_handler_on_side_b_answers_the_prompt(language: Language) {
    let python = "
        async def handler(message, ctx):
            await trace(message['role'] + ': ' + message['content'])
            if message['content'] == 'Draft':
                await ctx.inject_message(role='user', content='Shorter')";
    let javascript = "
        export default async ({ role, content }, ctx) => {
          await trace(role + ': ' + content);
          if (content === 'Draft') await ctx.injectMessage({ role: 'user', content: 'Shorter' });
        };";
    let app = app_in(language).agent("review", "side_b: handler").code("agents/review/handler", python, javascript);
    let (app, thread) = started(app, "review").await;
    assert_eq!(thread.turn(&app.script([say("Draft"), say("Final")])).await, "idle handler_idle");
    assert_eq!(thread.transcript().await[1..], ["assistant: Draft", "user: Shorter", "assistant: Final"]);
    assert_eq!(traces(&app), ["assistant: Draft", "assistant: Final"]);
}

#[tokio::test]
async fn two_prompts_talk_for_twenty_turns_and_the_next_message_opens_a_new_session() {
    let (_app, thread) = started(debate(app(), ""), "debate").await;
    for sessions in 1..=2 {
        assert_eq!(thread.turn("Begin").await, "idle max_session_turns");
        let transcript = thread.transcript().await;
        assert_eq!(transcript.len(), 21 * sessions);
        assert!(transcript[transcript.len() - 20..].chunks(2).all(|pair| pair == ["assistant: ok", "user: ok"]));
    }
}

async fn both_prompt_sides_have_the_tools_and_see_only_their_own_calls(language: Language) {
    let (app, thread) = started(debate(app_in(language), "max_session_turns: 3\ntools: [work]"), "debate").await;
    let against = app.script([call("work", json!({ "label": "b" })), say("No")]);
    let in_favour = app.script([call("work", json!({ "label": "a" })), say(&against), say("Yes")]);
    assert_eq!(thread.turn(&in_favour).await, "idle max_session_turns");
    assert_eq!([in_favour.results(), against.results()], [["did a"], ["did b"]]);
    assert_eq!([&in_favour.history()[0], &against.history()[0]], ["system: Be brief.", "system: Argue against."]);
    assert_eq!(in_favour.history().pop().unwrap(), "user: No");
    assert!(thread.transcript().await.ends_with(&["user: No".into(), "assistant: Yes".into()]));
}

#[tokio::test]
async fn a_session_keeps_its_side_and_its_count_through_a_crash() {
    let (mut app, thread) = started(debate(app(), "max_session_turns: 3"), "debate").await;
    let against = app.script([say("Lo|st").then(say("No"))]);
    thread.say(&app.script([say(&against), say("Yes")])).await;
    against.until_paused(1).await;
    let thread = after_crash(&mut app, &thread).await;
    thread.until_message("Yes").await;
    assert_eq!(thread.settled().await, "idle max_session_turns");
    assert_eq!(thread.transcript().await[2..], ["user: No", "assistant: Yes"]);
}

#[tokio::test]
async fn check_refuses_two_humans_and_a_side_without_its_file() {
    let app = app().agent("a", "side_a: human").agent("b", "side_b: prompt").agent("c", "side_a: handler");
    let said = app.mistakes().await;
    for expected in ["agents/a/agent.md", "side_b.md", "handler.py", "3 errors"] {
        assert!(said.contains(expected), "{expected} is not in:\n{said}");
    }
}
