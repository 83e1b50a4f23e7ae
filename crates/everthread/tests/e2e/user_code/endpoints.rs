//! Routes that an app defines beneath a thread.

use super::*;

scenarios![
    static_beats_dynamic_beats_catch_all,
    an_endpoint_gets_the_request_as_it_was_sent,
    a_response_sets_status_headers_and_body,
    an_endpoint_is_guarded_like_its_thread,
    check_refuses_a_reserved_path_and_two_files_for_one_route,
];

async fn static_beats_dynamic_beats_catch_all(language: Language) {
    let files = ["notes/index", "notes.POST", "notes/latest", "notes/[id]", "notes/[id].delete", "notes/[*]", "a/[*]"];
    let with_file = |app: AppBuilder, file: &str| {
        app.endpoint(
            file,
            &format!("return ['{file}', dict(request.params)]"),
            &format!("return ['{file}', request.params];"),
        )
    };
    let (_app, thread) = started(files.into_iter().fold(app_in(language), with_file), "chat").await;
    for (method, path, expected) in [
        (Method::GET, "/notes", json!(["notes/index", {}])),
        (Method::POST, "/notes", json!(["notes.POST", {}])),
        (Method::GET, "/notes/latest", json!(["notes/latest", {}])),
        (Method::GET, "/notes/caf%C3%A9%201", json!(["notes/[id]", { "id": "café 1" }])),
        (Method::DELETE, "/notes/latest", json!(["notes/[id].delete", { "id": "latest" }])),
        (Method::GET, "/notes/7/8", json!(["notes/[*]", { "*": "7/8" }])),
        (Method::GET, "/a", json!(["a/[*]", { "*": "" }])),
    ] {
        assert_eq!(Reply::to(thread.client.request(method, &thread.path(path))).await.ok(), expected);
    }
    assert_eq!([thread.get("/other").await.refusal(), thread.delete("/notes").await.refusal()], [404; 2]);
}

async fn an_endpoint_gets_the_request_as_it_was_sent(language: Language) {
    let python = "
        body = list(request.body) if isinstance(request.body, bytes) else request.body
        return {'method': request.method, 'path': request.path, 'header': request.headers['x-note'],
                'query': dict(request.query), 'body': body, 'caller': request.user.id, 'owner': ctx.user.id}";
    let javascript = "
        const body = Buffer.isBuffer(request.body) ? [...request.body] : request.body;
        return { method: request.method, path: request.path, header: request.headers['x-note'],
                 query: request.query, body, caller: request.user.id, owner: ctx.user.id };";
    let (app, thread) = started(app_in(language).endpoint("echo.put", python, javascript), "chat").await;
    let root = app.user("root").with_header("x-note", "hi");
    for (kind, sent, body) in [
        ("application/json", &br#"{"a":[1]}"#[..], json!({ "a": [1] })),
        ("text/plain", "héllo".as_bytes(), json!("héllo")),
        ("application/octet-stream", &[0, 255], json!([0, 255])),
        ("text/plain", &[], json!(null)),
    ] {
        let request = root.request(Method::PUT, &thread.path("/echo?q=a%26b")).header("content-type", kind);
        let expected = json!({
            "method": "PUT", "path": thread.path("/echo"), "header": "hi", "query": { "q": "a&b" }, "body": body,
            "caller": "root", "owner": "alice",
        });
        assert_eq!(Reply::to(request.body(sent)).await.ok(), expected);
    }
}

async fn a_response_sets_status_headers_and_body(language: Language) {
    let python = r"
        return {
            'json': lambda: Response({'made': True}, 201, {'Location': '/there'}),
            'text': lambda: Response('a,b', headers={'Content-Type': 'text/csv'}),
            'bytes': lambda: Response(b'\x00\xff'),
            'none': lambda: Response(None, 204),
            'plain': lambda: 'just data',
            'broken': lambda: Response('x', 200, {'X-Note': 'a\r\nb'}),
        }[request.params['kind']]()";
    let javascript = r"
        return {
          json: () => new Response({ made: true }, 201, { Location: '/there' }),
          text: () => new Response('a,b', 200, { 'Content-Type': 'text/csv' }),
          bytes: () => new Response(Buffer.from([0, 255])),
          none: () => new Response(null, 204),
          plain: () => 'just data',
          broken: () => new Response('x', 200, { 'X-Note': 'a\r\nb' }),
        }[request.params.kind]();";
    let (_app, thread) = started(app_in(language).endpoint("as/[kind]", python, javascript), "chat").await;
    for (kind, status, content_type, body) in [
        ("json", 201, "application/json", &br#"{"made":true}"#[..]),
        ("text", 200, "text/csv", b"a,b"),
        ("bytes", 200, "application/octet-stream", &[0, 255]),
        ("none", 204, "", &[]),
        ("plain", 200, "application/json", br#""just data""#),
    ] {
        let reply = thread.get(&format!("/as/{kind}")).await;
        assert_eq!((reply.status, reply.header("content-type"), &reply.bytes[..]), (status, content_type, body));
    }
    assert_eq!(thread.get("/as/json").await.header("location"), "/there");
    assert_eq!(thread.get("/as/broken").await.refusal(), 500);
}

async fn an_endpoint_is_guarded_like_its_thread(language: Language) {
    let app = app_in(language).endpoint("notes", "await trace(request.user.id)", "await trace(request.user.id);");
    let (app, thread) = started(app, "chat").await;
    let path = thread.path("/notes");
    let refused =
        [app.get(&path).await, app.user("bob").get(&path).await, thread.client.thread("none").get("/notes").await];
    assert_eq!(refused.each_ref().map(Reply::refusal), [401, 403, 404]);
    thread.get("/notes").await.ok();
    app.user("root").get(&path).await.ok();
    assert_eq!(traces(&app), ["alice", "root"]);
}

async fn check_refuses_a_reserved_path_and_two_files_for_one_route(language: Language) {
    let files =
        ["messages", "messages/[id].put", "fs/[*]", "stop.post", "stream", "interrupts", "twice", "twice/index"];
    let app = files.into_iter().fold(app_in(language), |app, file| app.endpoint(file, "return 1", "return 1;"));
    let said = app.mistakes().await;
    for expected in files.map(|file| language.file(file)).into_iter().chain(["reserved".into(), "7 errors".into()]) {
        assert!(said.contains(&expected), "{expected} is not in:\n{said}");
    }
}
