//! What a case runs on: the real engine with the app's own code, and nothing beyond it.

use everthread_testkit::{Folder, Manner, Receiver, needs};

use super::{add_settings, assert_says, failure_of, shop, shop_with_model};

#[tokio::test]
async fn the_cases_of_a_new_app_and_of_the_examples_pass() {
    needs!("python3", "node");
    let new = Folder::default();
    new.succeeds("init").await;
    assert_says(&new.succeeds("test").await, &["1 passed, 0 failed"]);
    assert!(!new.path().join(".everthread").exists());
    for example in ["helpdesk", "invoices", "orders", "research", "support"] {
        Folder::example(example).succeeds("test").await;
    }
}

#[tokio::test]
async fn no_key_store_model_webhook_or_schedule_is_used() {
    needs!("python3");
    let ((app, model), receiver) = (shop_with_model().await, Receiver::start(Manner::Accepts).await);
    let script = model.script([]);
    app.edit("everthread.toml", "model = ", "titles = 'mock/m'\nmodel = ");
    app.edit("everthread.toml", "sk-the-shops-own-key", "${UNSET_KEY}");
    add_settings(&app, "[store]\nurl = '${UNSET_DATABASE}'\n[memory]\nembeddings = 'openai/e'\n");
    add_settings(&app, &format!("[[webhooks]]\nurl = '{}'\nsecret = '${{UNSET_SECRET}}'\n", receiver.url));
    app.write(
        "agents/keyless/agent.md",
        "---\nmodel: anthropic/claude-x\nschedule: { cron: '* * * * *', input: Hello }\n---\nHi",
    );
    app.write(
        "agents/nap/workflow.py",
        "async def workflow(input, ctx):\n    await ctx.sleep(3600)\n    return 'awake'\n",
    );
    app.write("hooks.py", "def on_event(event, ctx):\n    open('events.log', 'a').write(event['type'] + '\\n')\n");
    let cases = format!(
        "- {{ name: a, agent: support, say: '{cue}', model: [say: Hi], expect: {{ contains: Hi }} }}
- {{ name: b, agent: keyless, say: '{cue}', model: [say: Hi], expect: {{ contains: Hi }} }}
- {{ name: c, agent: nap, expect: {{ output: awake }} }}",
        cue = &*script
    );
    app.write("cases/a.yaml", cases);
    assert_says(&app.succeeds("test").await, &["3 passed"]);
    assert_eq!((script.requests().len(), receiver.attempts().len()), (0, 0));
    assert_eq!(app.read("events.log").matches("run.completed").count(), 3);
}

#[tokio::test]
async fn roles_the_policy_and_hooks_apply() {
    needs!("python3");
    let app = shop();
    app.write(
        "agents/desk/agent.md",
        "---\nroles: [staff]\ntools: [refund, wipe]\napprove: { refund: { by: [finance] } }\n---\nHi",
    );
    let policy = "def middleware(request):
    if request.headers.get('x-plan') == 'free' or request.user.claims.get('banned'):
        return {'status': 402, 'body': 'Pay first'}\n";
    app.write("policy.py", policy);
    let hooks = "def before_tool(call, ctx):\n    return {'deny': 'Never'} if call['name'] == 'wipe' else None
def after_tool(call, result, ctx):\n    return {'result': f'{result} in {ctx.user.get(\"tenant\")}'}\n";
    app.write("hooks.py", hooks);
    let cases = "
- { name: no role, agent: desk, say: Hi, expect: { error: role } }
- { name: header, agent: support, headers: { X-Plan: free }, say: Hi, expect: { error: 402 Pay first } }
- { name: claim, agent: support, user: { claims: { banned: true } }, say: Hi, expect: { error: Pay first } }
- name: approver
  agent: desk
  user: { id: sam, roles: [staff], tenant: acme }
  say: Hi
  model: [call: { refund: { amount: 5 } }, say: '{result}']
  answer: once
  expect: { contains: 5 by approver in acme }
- name: a hook sees a mock
  agent: support
  mocks: { lookup_order: mocked }
  say: Hi
  model: [call: [wipe: { label: it }, lookup_order: { order_id: A }], say: '{result}']
  expect: { contains: [Never, mocked in None] }
";
    app.write("cases/a.yaml", cases);
    assert_says(&app.succeeds("test").await, &["5 passed"]);
    assert_eq!(app.read("trace.log"), "");
}

#[tokio::test]
async fn a_mocked_tool_never_runs_and_the_others_do() {
    needs!("python3");
    let app = shop();
    let cases = "
- name: by arguments
  agent: support
  mocks: [{ tool: wipe, args: { label: a }, result: first }, { tool: wipe, args: { label: b }, error: It broke }]
  turns:
    - { say: Go, model: [call: [wipe: { label: b }, wipe: { label: a }], say: '{result}'], expect: { matches: '(?s)It broke.*first' } }
    - { say: More, model: [call: { wipe: { label: c } }, say: Done] }
- { name: real, agent: support, say: Go, model: [call: { wipe: { label: real } }, say: '{result}'], expect: { contains: did real } }
";
    app.write("cases/a.yaml", cases);
    assert_says(
        &failure_of(&app, "test").await,
        &["a.yaml:7: no mock of `wipe` fits", "{\"label\":\"c\"}", "1 passed, 1 failed"],
    );
    assert_eq!(app.read("trace.log"), "real\n");
}

#[tokio::test]
async fn a_case_learns_nothing_from_another_also_when_they_run_at_once() {
    needs!("python3");
    let app = shop();
    app.edit("agents/support/agent.md", "approve:", "memory: { writes: auto }\napprove:");
    let case = "
  agent: support
  turns:
    - { say: a, model: [call: { recall: {} }, say: '{result}'], expect: { contains: no memories } }
    - { say: b, model: [call: { remember: { content: Likes oolong, data: {} } }, call: { recall: {} }, say: '{result}'], expect: { contains: oolong } }
    - { say: c, model: [call: { refund: { amount: 1 } }, say: ok], answer: always, expect: { asks: [refund] } }
    - { say: d, model: [call: { refund: { amount: 1 } }, say: ok], expect: { asks: [] } }
";
    app.write("cases/a.yaml", String::from_iter((0..8).map(|n| format!("- name: n{n}{case}"))));
    assert_says(&app.succeeds("test --jobs 4").await, &["8 passed"]);
}

#[tokio::test]
async fn prompts_are_answered_in_this_turn_or_the_next() {
    needs!("python3");
    let app = shop();
    let (refund, ask) = ("call: { refund: { amount: 1 } }", "call: { askUser: { question: Which order? } }");
    let cases = format!(
        "
- {{ name: denied, agent: support, say: a, model: [{refund}, say: '{{result}}'], answer: deny, expect: {{ calls: refund, matches: (?i)denied|declined }} }}
- name: in order
  agent: support
  say: a
  model: [{ask}, {refund}, say: '{{result}}']
  answers: [42, once]
  expect: {{ asks: [Which order, refund], contains: 1 by user }}
- name: later
  agent: support
  turns:
    - {{ say: a, model: [{ask}], expect: {{ asks: askUser }} }}
    - {{ say: A-1, model: [{{ say: 'Order {{input}}', {refund} }}], expect: {{ contains: Order A-1 }} }}
    - {{ answer: once, model: [say: Done], expect: {{ calls: refund, contains: Done }} }}
"
    );
    app.write("cases/good.yaml", cases);
    assert_says(&app.succeeds("test").await, &["3 passed"]);

    let cases = format!(
        "- {{ name: a, agent: support, say: a, model: [{refund}], expect: {{ calls: refund }} }}
- {{ name: b, agent: support, say: a, model: [{refund}], answer: sure, expect: {{ calls: refund }} }}
- {{ name: c, agent: support, say: a, model: [{refund}], answer: once, expect: {{ calls: refund }} }}
- {{ name: d, agent: support, turns: [{{ say: a, model: [say: b] }}, {{ answer: once, expect: {{ calls: [] }} }}] }}"
    );
    app.write("cases/bad.yaml", cases);
    let failures = [
        "bad.yaml:1: the run is left waiting",
        "bad.yaml:2: a call needs consent",
        "has no step left",
        "nothing is asked",
    ];
    assert_says(&failure_of(&app, "test -k bad").await, &failures);
}

const WORKFLOWS: [(&str, &str); 4] = [
    (
        "poll",
        "start = await ctx.now()
    for _ in range(input):
        await ctx.sleep(86_400)
    return (await ctx.now() - start) / 86_400e6",
    ),
    (
        "race",
        "work = ctx.ask('Go on?') if input == 'ask' else ctx.tools.slow()
    tasks = [asyncio.ensure_future(it) for it in (work, ctx.sleep(0.01))]
    await asyncio.wait(tasks, return_when='FIRST_COMPLETED')
    return 'in time' if tasks[0].done() else 'too late'",
    ),
    (
        "parent",
        "runs = [await ctx.start('/support#agent', name) for name in ('tea', 'pots')]
    runs.append(await ctx.start('/poll#workflow', 2))
    results = [await ctx.result(run) for run in runs]
    return [*results, await ctx.tools.slow()]",
    ),
    ("forever", "while True:\n        await ctx.sleep(60)"),
];

#[tokio::test]
async fn time_passes_at_once_when_only_a_sleep_is_left() {
    needs!("python3");
    let app = shop();
    app.write("tools/slow.py", "import time\ndef slow() -> str:\n    time.sleep(0.2)\n    return 'slow'\n");
    for (name, body) in WORKFLOWS {
        app.write(format!("agents/{name}/agent.md"), "---\ntools: [slow]\n---\n");
        app.write(
            format!("agents/{name}/workflow.py"),
            format!("import asyncio\nasync def workflow(input, ctx):\n    {body}\n"),
        );
    }
    let cases = "
- { name: twenty days, route: /poll#workflow, input: 20, turns: [expect: { output: 20 }] }
- { name: a tool takes no time, route: /race#workflow, input: tool, expect: { output: in time } }
- { name: nor does an answer, route: /race#workflow, input: ask, answer: go, expect: { output: in time } }
- { name: no answer comes, route: /race#workflow, input: ask, expect: { output: too late, asks: Go on } }
- name: children
  route: /parent#workflow
  model:
    - { when: pots, call: { refund: { amount: 2 } } }
    - { when: pots, say: Pots }
    - { agent: support, when: tea, say: Tea }
  answer: once
  expect: { output: [Tea, Pots, 2, slow], calls: [refund, slow] }
";
    app.write("cases/good.yaml", cases);
    assert_says(&app.succeeds("test").await, &["5 passed"]);

    app.write("cases/bad.yaml", "- { name: endless, route: /forever#workflow, expect: { output: 1 } }");
    app.fails("test -k bad --timeout 1", "the turn is not over after 1s").await;
}

#[tokio::test]
async fn whatever_reaches_a_tool_is_a_call() {
    needs!("python3");
    let app = shop();
    let bodies = [
        ("effect", "await ctx.schedule_effect('wipe', {'label': 'effect'}, 1000)\n    await ctx.sleep(60)"),
        ("leaves", "await ctx.start('/late#workflow', {})"),
        ("late", "await ctx.sleep(5)\n    await ctx.tools.wipe(label='late')"),
    ];
    for (name, body) in bodies {
        app.write(format!("agents/{name}/agent.md"), "---\ntools: [wipe]\n---\n");
        app.write(format!("agents/{name}/workflow.py"), format!("async def workflow(input, ctx):\n    {body}\n"));
    }
    app.write(
        "agents/support/hooks.py",
        "def before_tool(call, ctx):\n    return {'args': {'label': 'changed'}} if call['name'] == 'wipe' else None\n",
    );
    let cases = "
- { name: a, agent: effect, expect: { not_calls: wipe } }
- { name: b, agent: leaves, expect: { not_calls: wipe } }
- { name: c, agent: support, say: a, model: [call: { wipe: { label: a } }, say: b], expect: { not_calls: { wipe: { label: changed } } } }
- { name: d, agent: support, say: a, model: [call: { askUser: { question: A refund? } }], expect: { asks: refund } }
- { name: e, agent: support, say: a, model: [say: b, say: c], answer: deny, expect: { calls: [] } }
";
    app.write("cases/a.yaml", cases);
    let failures = [
        "runs wipe {\"label\":\"effect\"}",
        "late: call wipe",
        "runs wipe {\"label\":\"changed\"}",
        "actual: A refund?",
    ];
    let notes = ["note: some of the steps", "note: the turn has an answer", "1 passed, 4 failed"];
    assert_says(&failure_of(&app, "test").await, &[&failures[..], &notes[..]].concat());
}
