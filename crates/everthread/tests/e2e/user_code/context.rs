//! Every method of `ctx`, from a tool, a handler, a workflow and an endpoint.

use super::{probe::*, *};

scenarios![
    with sync_python:
    identity_and_env_are_the_threads,
    messages_are_written_read_changed_and_deleted,
    a_queued_message_is_answered,
    values_and_files_are_kept_by_thread,
    effects_are_listed_and_removed,
    a_child_is_spawned_and_reached,
    a_bad_argument_raises_and_changes_nothing,
];

async fn identity_and_env_are_the_threads(language: Language) {
    let python = "
        return {'thread': ctx.thread_id, 'agent': ctx.agent_id, 'user': ctx.user.id, 'key': await ctx.env('KEY'),
                'unknown': await refusal(lambda: ctx.env('NO_SUCH_NAME'))}";
    let javascript = "
        return { thread: ctx.threadId, agent: ctx.agentId, user: ctx.user.id, key: await ctx.env('KEY'),
                 unknown: await refusal(() => ctx.env('NO_SUCH_NAME')) };";
    let app = probed(language, python, javascript).start().await;
    for ((probe, seen), agent) in from_each_entry(&app).await.into_iter().zip(["chat", "relay", "flow", "chat"]) {
        assert_has(&seen, json!({ "thread": probe.thread.id, "agent": agent, "user": "alice", "key": "k" }));
        assert_says(&seen["unknown"], "NO_SUCH_NAME");
    }
}

async fn messages_are_written_read_changed_and_deleted(language: Language) {
    let python = "
        note = await ctx.inject_message(role='assistant', content='draft', metadata={'a': 1, 'b': 1})
        aside = await ctx.inject_message(role='assistant', content='aside', silent=True)
        return {
            'updated': await ctx.update_message(note['id'], content='final', metadata={'b': 2}),
            'read': await ctx.get_message(note['id']),
            'pages': [await ctx.get_messages(limit=1, order='desc', include_silent=silent) for silent in (False, True)],
            'deleted': [await ctx.delete_message(aside['id']), await ctx.delete_message(aside['id']),
                        await ctx.get_message(aside['id'])],
        }";
    let javascript = "
        const note = await ctx.injectMessage({ role: 'assistant', content: 'draft', metadata: { a: 1, b: 1 } });
        const aside = await ctx.injectMessage({ role: 'assistant', content: 'aside', silent: true });
        const page = (includeSilent) => ctx.getMessages({ limit: 1, order: 'desc', includeSilent });
        return {
          updated: await ctx.updateMessage(note.id, { content: 'final', metadata: { b: 2 } }),
          read: await ctx.getMessage(note.id),
          pages: [await page(false), await page(true)],
          deleted: [await ctx.deleteMessage(aside.id), await ctx.deleteMessage(aside.id), await ctx.getMessage(aside.id)],
        };";
    let app = probed(language, python, javascript).start().await;
    for (Probe { entry, thread, .. }, seen) in from_each_entry(&app).await {
        let stored = thread.until_message("final").await;
        assert_has(&stored, json!({ "role": "assistant", "silent": false, "metadata": { "a": 1, "b": 2 } }));
        assert_eq!([&seen["updated"], &seen["read"]], [&stored; 2], "{entry:?}");
        let pages = seen["pages"].as_array().unwrap();
        assert_eq!(each(pages, "/messages/0/content"), json!(["final", "aside"]), "{entry:?}");
        assert_eq!(pages[1]["total"], pages[0]["total"].as_u64().unwrap() + 1);
        assert_eq!((&pages[1]["hasMore"], &seen["deleted"]), (&json!(true), &json!([true, false, null])));
        assert!(thread.messages("includeSilent=true").await.iter().all(|message| message["content"] != "aside"));
    }
}

async fn a_queued_message_is_answered(language: Language) {
    let python = "return [await ctx.queue_message(role='user', content=label, metadata={'from': 'code'})]";
    let javascript = "return [await ctx.queueMessage({ role: 'user', content: label, metadata: { from: 'code' } })];";
    let app = probed(language, python, javascript).start().await;
    for entry in [Entry::Tool, Entry::Endpoint] {
        let (mut probe, script) = (entry.on(&app).await, app.script([say("Answered")]));
        let id = probe.try_run(&app, &script).await.unwrap()[0].take();
        probe.thread.until_message("Answered").await;
        let queued = probe.thread.messages("").await.into_iter().find(|message| message["id"] == id).unwrap();
        assert_has(&queued, json!({ "role": "user", "content": *script, "metadata": { "from": "code" } }));
    }
}

async fn values_and_files_are_kept_by_thread(language: Language) {
    let python = r"
        before = [await ctx.get_value('kept'), await ctx.read_file('/notes/a.bin')]
        await ctx.set_value('kept', {'list': [1, 'é', None]})
        await ctx.set_value('dropped', 1)
        await ctx.set_value('dropped', None)
        written = await ctx.write_file('/notes/a.bin', b'\x00\xff', 'image/png')
        await ctx.write_file('/notes/b.txt', 'héllo', 'text/plain')
        return {'before': before, 'values': [await ctx.get_value('kept'), await ctx.get_value('dropped')],
                'written': written, 'bytes': list(await ctx.read_file('/notes/a.bin')), 'listed': await ctx.list_files('/notes')}";
    let javascript = "
        const before = [await ctx.getValue('kept'), await ctx.readFile('/notes/a.bin')];
        await ctx.setValue('kept', { list: [1, 'é', null] });
        await ctx.setValue('dropped', 1);
        await ctx.setValue('dropped', null);
        const written = await ctx.writeFile('/notes/a.bin', Buffer.from([0, 255]), 'image/png');
        await ctx.writeFile('/notes/b.txt', 'héllo', 'text/plain');
        return { before, values: [await ctx.getValue('kept'), await ctx.getValue('dropped')],
                 written, bytes: [...(await ctx.readFile('/notes/a.bin'))], listed: await ctx.listFiles('/notes') };";
    let app = probed(language, python, javascript).start().await;
    for (probe, seen) in from_each_entry(&app).await {
        let binary = json!({ "path": "/notes/a.bin", "name": "a.bin", "mimeType": "image/png", "size": 2 });
        let text = json!({ "path": "/notes/b.txt", "name": "b.txt", "mimeType": "text/plain", "size": 6 });
        let expected = json!({
            "before": [null, null], "values": [{ "list": [1, "é", null] }, null],
            "written": binary, "bytes": [0, 255], "listed": [binary, text],
        });
        assert_eq!(seen, expected, "{:?}", probe.entry);
        let served = probe.thread.get("/fs/notes/a.bin").await;
        assert_eq!((served.header("content-type"), &served.bytes[..]), ("image/png", &[0, 255][..]));
    }
}

async fn effects_are_listed_and_removed(language: Language) {
    let python = "
        id = await ctx.schedule_effect('work', {'label': 'tomorrow'}, 86_400_000)
        return {'id': id, 'listed': await ctx.get_scheduled_effects(),
                'removed': [await ctx.remove_scheduled_effect(id), await ctx.remove_scheduled_effect(id)],
                'left': await ctx.get_scheduled_effects()}";
    let javascript = "
        const id = await ctx.scheduleEffect('work', { label: 'tomorrow' }, 86_400_000);
        return { id, listed: await ctx.getScheduledEffects(),
                 removed: [await ctx.removeScheduledEffect(id), await ctx.removeScheduledEffect(id)],
                 left: await ctx.getScheduledEffects() };";
    let app = probed(language, python, javascript).start().await;
    for (_, seen) in from_each_entry(&app).await {
        let effect = &seen["listed"][0];
        assert_has(effect, json!({ "id": seen["id"], "name": "work", "args": { "label": "tomorrow" } }));
        let micros = effect["scheduledAt"].as_u64().unwrap() - effect["createdAt"].as_u64().unwrap();
        assert_eq!((micros + 500_000) / 1_000_000, 86_400);
        assert_has(&seen, json!({ "removed": [true, false], "left": [] }));
    }
}

async fn a_child_is_spawned_and_reached(language: Language) {
    let python = "
        id = await ctx.spawn('scout', 'Look')
        child = await ctx.get_child_thread(id)
        await child.set_value('whose', 'child')
        await child.notify_parent('On my way')
        await ctx.notify_parent('Nobody hears this')
        return {'id': id, 'children': await ctx.children(),
                'threads': [child.thread_id, (await child.get_parent_thread()).thread_id],
                'values': [await child.get_value('whose'), await ctx.get_value('whose')],
                'nobody': [await ctx.get_parent_thread(), await ctx.get_child_thread(ctx.thread_id)]}";
    let javascript = "
        const id = await ctx.spawn('scout', 'Look');
        const child = await ctx.getChildThread(id);
        await child.setValue('whose', 'child');
        await child.notifyParent('On my way');
        await ctx.notifyParent('Nobody hears this');
        return { id, children: await ctx.children(),
                 threads: [child.threadId, (await child.getParentThread()).threadId],
                 values: [await child.getValue('whose'), await ctx.getValue('whose')],
                 nobody: [await ctx.getParentThread(), await ctx.getChildThread(ctx.threadId)] };";
    let app = probed(language, python, javascript).start().await;
    for (Probe { thread, .. }, seen) in from_each_entry(&app).await {
        let child = thread.children().await.pop().unwrap();
        let threads = [&child.id, &thread.id];
        assert_has(
            &seen,
            json!({ "id": child.id, "threads": threads, "values": ["child", null], "nobody": [null, null] }),
        );
        let entry = json!({ "reference": child.id, "relationship": "scout", "description": "Looks around." });
        assert_has(&seen["children"][0], entry);
        assert_has(&thread.until_message("On my way").await, json!({ "silent": true, "subagent_id": child.id }));
        child.settled().await;
        assert_eq!(child.transcript().await, ["user: Look", "assistant: ok"]);
    }
}

async fn a_bad_argument_raises_and_changes_nothing(language: Language) {
    let python = "
        return {
            'narrator': await refusal(lambda: ctx.inject_message(role='narrator', content='x')),
            'no-such-message': await refusal(lambda: ctx.update_message('no-such-message', content='x')),
            'stranger': await refusal(lambda: ctx.spawn('stranger', 'x')),
            'again': await refusal(lambda: ctx.schedule_effect('again', {}, 0)),
            'gated': await refusal(lambda: ctx.schedule_effect('gated', {'label': 'x'}, 0)),
            'label': await refusal(lambda: ctx.schedule_effect('work', {'label': 7}, 0)),
        }";
    let javascript = "
        return {
          narrator: await refusal(() => ctx.injectMessage({ role: 'narrator', content: 'x' })),
          'no-such-message': await refusal(() => ctx.updateMessage('no-such-message', { content: 'x' })),
          stranger: await refusal(() => ctx.spawn('stranger', 'x')),
          again: await refusal(() => ctx.scheduleEffect('again', {}, 0)),
          gated: await refusal(() => ctx.scheduleEffect('gated', { label: 'x' }, 0)),
          label: await refusal(() => ctx.scheduleEffect('work', { label: 7 }, 0)),
        };";
    let app = probed(language, python, javascript).start().await;
    for (probe, seen) in from_each_entry(&app).await {
        for cause in ["narrator", "no-such-message", "stranger", "again", "gated", "label"] {
            assert_says(&seen[cause], cause);
        }
        assert!(probe.thread.children().await.is_empty());
    }
    assert!(traces(&app).is_empty());
}
