//! Answers that must fit a schema.

use super::*;

scenarios!(a_workflow_gets_a_checked_model_from_an_agent_that_reads_its_files);

const OUTPUT: &str =
    "output: { type: object, properties: { total: { type: number }, note: { type: string } }, required: [total] }";

fn schema() -> Value {
    json!({ "type": "object", "properties": { "total": { "type": "number" } }, "required": ["total"] })
}

#[tokio::test]
async fn an_agent_with_tools_gives_the_checked_object_and_a_null_that_we_caused_is_absent() {
    needs!("python3");
    let app = app().with_work().agent("chat", OUTPUT).with_users().start().await;
    let script = app.script([call("work", json!({ "label": "a" })), say(r#"{"total": 89, "note": null}"#)]);
    assert_eq!(app.user("alice").start_run(&script, json!({})).await.rested().await["output"], json!({ "total": 89 }));
    assert_eq!((app.starts("a"), script.requests().len()), (1, 2));

    let stream =
        ag_ui(&app.user("alice"), json!([from_user("m", &app.script([say(r#"{"total": 1}"#)]))]), json!({})).await;
    assert_eq!(stream.all("RUN_FINISHED")[0]["result"], json!({ "total": 1 }));
}

#[tokio::test]
async fn a_wrong_answer_goes_back_with_its_reason_also_across_a_crash() {
    let mut app = app().with_users().start().await;
    let right = say("|").then(say(r#"{"total": 89}"#));
    let script = app.script([say("Eighty-nine").then(say(r#"{"total": 2}"#)), say(r#"{"total": "89"}"#), right]);
    let run = app.user("alice").start_run(&script, json!({ "thread_id": "t", "output_schema": schema() })).await;
    script.until_paused(1).await;
    app.crash().await;

    let thread = app.user("alice").thread("t");
    assert_eq!(run.through(&thread.client).rested().await["output"], json!({ "total": 89 }));
    assert_eq!(script.requests()[0]["response_format"]["type"], "json_schema");
    assert!(
        script.history()[5].starts_with("user: ") && script.history()[5].contains("total"),
        "{:?}",
        script.history()
    );
    assert_eq!((thread.messages("").await.len(), thread.client.turns("t").await.len()), (4, 1));

    let again = rested(&thread, regenerate(&thread, &id_at(&thread, 3).await).await).await;
    assert_eq!(again["output"], json!({ "total": 2 }), "the turn keeps its schema");
    assert_eq!(
        thread.client.start_run_on_t(&app.script([say("Plain")]), "reject").await.rested().await["output"],
        "Plain"
    );
}

#[tokio::test]
async fn a_third_wrong_answer_fails_the_run_and_a_retry_asks_again() {
    let app = app().agent("chat", OUTPUT).with_users().start().await;
    let script = app.script([say("No"), say("Never"), say("{}"), say(r#"{"total": 3}"#)]);
    let run = app.user("alice").start_run_on_t(&script, "reject").await;
    let failed = run.rested().await;
    assert_eq!(
        (&failed["error"]["code"], &failed["output"], script.requests().len()),
        (&json!("invalid_output"), &Value::Null, 3)
    );
    assert!(failed["error"]["message"].as_str().unwrap().contains("total"), "{failed}");
    run.retry().await.ok();
    assert_eq!(run.rested().await["output"], json!({ "total": 3 }));
}

#[tokio::test]
async fn a_schema_is_read_from_a_file_and_holds_for_a_subagent_and_a_workflow() {
    needs!("python3");
    let saved = format!("\u{feff}{:#}\r\n", schema()).replace('\n', "\r\n");
    let app =
        app().agent("chat/subagents/clerk", "output: total.json").file("agents/chat/subagents/clerk/total.json", saved);
    let app = app
        .workflow("flow", "output: total.yaml", "return input", "")
        .file("agents/flow/total.yaml", "required: [total]");
    let app = app.with_users().start().await;
    let clerk = app.script([say("Five"), say("```json\n{\"total\": 5}\n```")]);
    let task = json!({ "subagent": "clerk", "input": *clerk, "schema": { "type": "string" } });
    let script = app.script([call("task", task), say("Done")]);
    app.user("alice").wait("t", &script).await.ok();
    assert_eq!(script.results(), [r#"{"total":5}"#]);

    let run = async |input| {
        app.user("alice").submit_run(json!({ "route": "/flow#workflow", "input": input })).await.rested().await
    };
    assert_eq!(run(json!({ "total": 1 })).await["status"], "completed");
    assert_eq!(run(json!({})).await["error"]["code"], "invalid_output");
}

#[tokio::test]
async fn a_schema_that_is_invalid_is_refused_with_the_path_inside_it() {
    let wrong = json!({ "properties": { "total": { "type": "money" } } });
    let said = app().agent("chat", &format!("output: {wrong}")).agent("lost", "output: gone.json").mistakes().await;
    assert!(
        said.contains("properties/total/type") && said.contains("there is no file agents/lost/gone.json"),
        "{said}"
    );

    let app = app().with_users().start().await;
    let alice = app.user("alice");
    for (schema, cause) in
        [(wrong, "properties/total/type"), (json!({ "$ref": "#" }), "`output_schema`"), (json!([]), "object")]
    {
        let reply = alice.post("/api/runs", alice.new_run("hi", json!({ "output_schema": schema }))).await;
        assert!(reply.refusal() == 400 && reply.message().contains(cause), "{cause}: {}", reply.json);
    }
    assert!(alice.runs("").await.is_empty());
}

async fn a_workflow_gets_a_checked_model_from_an_agent_that_reads_its_files(language: Language) {
    let app = app().written_in(language).code(
        "agents/flow/workflow",
        "from pydantic import BaseModel
class Invoice(BaseModel):
    total: float
    note: str | None = None
async def workflow(input, ctx):
    await ctx.write_file('/in/a.txt', 'Total: 89')
    invoice = await ctx.agent('chat', input, schema=Invoice, files=['/in/a.txt'])
    await ctx.sleep(0.1)
    try:
        await ctx.agent('chat', input, files=['/in/none.txt'])
    except ContextError as error:
        return [invoice.total, str(error)]",
        "import { z } from 'zod';
        export default async (input, ctx) => {
          await ctx.writeFile('/in/a.txt', 'Total: 89');
          const schema = z.object({ total: z.number(), note: z.string().optional() });
          const invoice = await ctx.agent('chat', input, { schema, files: ['/in/a.txt'] });
          await ctx.sleep(0.1);
          return [invoice.total, await ctx.agent('chat', input, { files: ['/in/none.txt'] }).catch((error) => error.message)];
        };",
    );
    let Some(app) = app.with_packages() else { return };
    let app = app.with_users().start().await;
    let (alice, script) =
        (app.user("alice"), app.script([say(r#"{"total": "?"}"#), say(r#"{"total": 89.5, "note": null}"#)]));
    let run = alice.submit_run(json!({ "route": "/flow#workflow", "input": *script, "thread_id": "t" })).await;
    assert_eq!(run.rested().await["output"], json!([89.5, "The thread has no file /in/none.txt"]));
    assert!(script.history()[1].contains("Total: 89"), "{:?}", script.history());

    let thread = alice.thread("t");
    thread.delete_message(&id_at(&thread, 0).await).await.ok();
    assert_eq!(thread.get("/fs/in/a.txt").await.status, 200, "the message only borrowed the file");
}
