//! §4: stream tickets.

use futures_util::future::join_all;

use super::*;

const TICKETS: &str = "/api/auth/websocket-ticket";

#[tokio::test]
async fn s4_1_3_4_and_s3_1_3_a_ticket_stands_for_the_caller_who_asked_for_it() {
    let (app, thread) = started(app()).await;
    let path = thread.path("/stream");
    let issued = thread.client.post(TICKETS, json!({ "pathname": path })).await;
    assert_eq!((issued.status, issued.header("cache-control")), (200, "no-store"));
    for (ticket, status) in
        [(issued.json["ticket"].as_str().unwrap(), 101), (&app.user("bob").ticket(&path).await, 403)]
    {
        assert_eq!(app.upgrade_status(&format!("{path}?ticket={ticket}")).await, status);
    }
}

#[tokio::test]
async fn s4_2_the_pathname_is_a_normalized_path_beneath_the_prefix() {
    let (_app, ApiThread { client: alice, .. }) = started(app()).await;
    assert_eq!(alice.post(TICKETS, json!({})).await.refusal(), 400);
    let outside = ["", "/", "/api", "/apix/a", "api/a", "/threads/t"];
    let abnormal = ["/api/", "/api/a/", "/api//a", "/api/./a", "/api/a/..", "/api/a?b", "/api/a#b"];
    let encoded = ["/api/%2e", "/api/a%2E", "/api/a%2fb", "/api/a%2Fb", "/api/%5c", "/api/%5C"];
    for path in [&outside[..], &abnormal, &encoded].concat() {
        assert_eq!(alice.post(TICKETS, json!({ "pathname": path })).await.refusal(), 400, "{path}");
    }
    for path in ["/api/a.b", "/api/a%20b/..c"] {
        assert_eq!(alice.post(TICKETS, json!({ "pathname": path })).await.status, 200, "{path}");
    }
}

#[tokio::test]
async fn s4_5_8_an_unknown_ticket_or_one_for_another_path_is_401() {
    let (app, thread) = started(app()).await;
    let (path, other) = (thread.path("/stream"), thread.client.create("chat").await.path("/stream"));
    for target in [other, path.replace('-', "%2D")] {
        let ticket = thread.client.ticket(&path).await;
        assert_eq!(app.upgrade_status(&format!("{target}?ticket={ticket}")).await, 401, "{target}");
    }
    for query in ["", "?ticket=", "?ticket=unknown"] {
        assert_eq!(app.upgrade_status(&format!("{path}{query}")).await, 401, "{query}");
    }
}

#[tokio::test]
async fn s4_6_8_of_racing_upgrades_with_one_ticket_one_succeeds() {
    let (app, thread) = started(app()).await;
    let path = thread.path("/stream");
    let target = format!("{path}?ticket={}", thread.client.ticket(&path).await);
    let mut statuses = join_all((0..6).map(|_| app.upgrade_status(&target))).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [101, 401, 401, 401, 401, 401]);
}

#[tokio::test]
async fn s4_7_8_a_ticket_expires_when_it_says_and_within_a_minute() {
    let (app, thread) = started(app()).await;
    let (path, database) = (thread.path("/stream"), app.folder.database());
    let issued = thread.client.post(TICKETS, json!({ "pathname": path })).await.ok();
    let (ticket, life) =
        (issued["ticket"].as_str().unwrap(), Duration::from_secs(issued["expires_in"].as_u64().unwrap()));
    let expiry = Duration::from_micros(database.number("SELECT max(expires_at) FROM shared").cast_unsigned());
    assert!(life <= Duration::from_secs(60) && (now()..now() + life).contains(&expiry));
    let row = database.pick("scope || name || value", "encode(scope || name, 'escape') || value");
    let in_clear = format!("SELECT count(*) FROM shared WHERE {row} LIKE '%{ticket}%'");
    assert_eq!(database.number(&in_clear), 0);

    // Ages the ticket rather than waiting for it.
    database.execute(&format!("UPDATE shared SET expires_at = expires_at - {}", life.as_micros()));
    assert_eq!(app.upgrade_status(&format!("{path}?ticket={ticket}")).await, 401);
}

#[tokio::test]
async fn s4_9_a_ticket_authorizes_nothing_but_an_upgrade() {
    let (app, thread) = started(app()).await;
    for path in ["/api/agents", &thread.path("/messages")] {
        let ticket = thread.client.ticket(path).await;
        assert_eq!(app.bearer(&ticket).get(path).await.refusal(), 401);
        assert_eq!(app.get(&format!("{path}?ticket={ticket}")).await.refusal(), 401);
        let ticket = thread.client.ticket(path).await;
        assert_eq!(app.upgrade_status(&format!("{path}?ticket={ticket}")).await, 401);
    }
    let path = thread.path("/stream");
    assert_eq!(app.bearer(&thread.client.ticket(&path).await).upgrade_status(&path).await, 401);
}

#[tokio::test]
async fn a_thread_whose_id_has_a_slash_gets_a_ticket() {
    let app = app().with_users().start().await;
    let (alice, path) = (app.user("alice"), "/api/threads/team%2F7/stream");
    alice.wait("team%2F7", "hi").await.ok();
    assert_eq!(app.upgrade_status(&format!("{path}?ticket={}", alice.ticket(path).await)).await, 101);
}
