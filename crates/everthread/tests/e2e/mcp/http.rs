//! A server on loopback, in the current protocol and in the earlier one that has sessions.

use super::*;

const PERSONAL: &str = r#"headers = { X-User = '{{ user.id }}', Authorization = 'Bearer {{ env("TOKEN") }}' }"#;

struct Remote {
    process: Process,
    protocol: &'static str,
    folder: Folder,
    url: String,
}

impl Remote {
    async fn start(protocol: &'static str) -> Self {
        let folder = Folder::default();
        let process = Self::spawn(protocol, "0", &folder);
        Self { url: process.url().await, process, protocol, folder }
    }

    fn spawn(protocol: &str, port: &str, folder: &Folder) -> Process {
        let mut command = tokio::process::Command::new(path(PYTHON));
        Process::spawn(command.args([&path(SERVER), protocol, port]).env_clear().current_dir(folder.path()))
    }

    /// Waits for it to exit, and starts another on the same port.
    async fn restart(&mut self) {
        self.process.exited().await;
        let port = self.url.trim_end_matches("/mcp").rsplit(':').next().unwrap();
        self.process = Self::spawn(self.protocol, port, &self.folder);
        self.process.url().await;
    }

    async fn until_traced(&self, label: &str) {
        eventually(label, async || self.folder.read("trace.log").lines().any(|line| line == label)).await;
    }

    fn app(&self, settings: &str) -> AppBuilder {
        let server = format!("[mcp.crm]\nurl = '{}?key=hush'\n{settings}", self.url);
        app().with_tenants().agent("chat", "tools: [crm, writeTodos]").config(&server)
    }
}

macro_rules! in_both_protocols {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            use super::*;

            #[tokio::test]
            async fn current() {
                needs_installed!(PYTHON_SDK);
                $scenario(Remote::start("current").await).await;
            }

            #[tokio::test]
            async fn legacy() {
                needs_installed!(PYTHON_SDK);
                $scenario(Remote::start("legacy").await).await;
            }
        }
    )+};
}

in_both_protocols![
    a_server_that_dies_takes_only_its_tools_away_until_it_is_back,
    a_cancel_and_a_changed_list_get_through,
    each_call_carries_its_own_users_headers,
];

async fn a_server_that_dies_takes_only_its_tools_away_until_it_is_back(mut remote: Remote) {
    let app = remote.app("").start().await;
    let alice = app.user("alice");
    assert_eq!(results(&app, &alice, [("crm_die", json!({}))]).await, [lost()]);
    until_offered(&app, &alice, "crm_work", false).await;
    assert_eq!(offered(&app, &alice).await, ["writeTodos"]);
    assert_eq!(results(&app, &alice, [("crm.work", label("a"))]).await, [error("The MCP server crm is unavailable")]);

    remote.restart().await;
    until_offered(&app, &alice, "crm_work", true).await;
    assert_eq!(results(&app, &alice, [("crm_work", label("b"))]).await, ["did b"]);
    assert!(!app.process.output().contains("hush"));
}

async fn a_cancel_and_a_changed_list_get_through(remote: Remote) {
    let app = remote.app("").start().await;
    let alice = app.user("alice");
    let _stream = alice.stream("t", &app.script([call("crm_work", held("a"))])).await;
    remote.until_traced("a").await;
    alice.cancel("t").await.ok();
    remote.until_traced("cancelled a").await;

    assert_eq!(results(&app, &alice, [("crm_grow", json!({}))]).await, ["grew"]);
    until_offered(&app, &alice, "crm_refuse", false).await;
    assert_eq!(results(&app, &alice, [("crm_grown", label("b"))]).await, ["did b"]);
}

async fn each_call_carries_its_own_users_headers(remote: Remote) {
    let app = remote.app(&format!("{PERSONAL}\nmax_sessions = 2")).file(".env", "TOKEN=shared").start().await;
    let seen = async |user: &str, env: Value| {
        let script = app.script([call("crm.whoami", json!({})), say("Done")]);
        app.user(user).create_with(json!({ "agent_id": "chat", "env": env })).await.turn(&script).await;
        script.results().concat()
    };
    for _ in 0..2 {
        let token = |token| json!({ "TOKEN": token });
        let seen = tokio::join!(seen("alice", token("a1")), seen("alice", token("a2")), seen("bob", json!({})));
        assert_eq!(<[_; 3]>::from(seen), ["alice Bearer a1", "alice Bearer a2", "bob Bearer shared"]);
    }
    let unfit = error("The MCP server crm is unavailable: TOKEN cannot be sent in a header");
    assert_eq!(seen("bob", json!({ "TOKEN": "two\nlines" })).await, unfit);
}

#[tokio::test]
async fn sessions_are_closed_when_there_are_too_many_or_they_are_idle() {
    needs_installed!(PYTHON_SDK);
    let remote = Remote::start("legacy").await;
    let settings = |limit: &str| format!("headers = {{ X-User = '{{{{ user.id }}}}' }}\n{limit}");
    let crowded = remote.app(&settings("max_sessions = 1")).start().await;
    for user in ["alice", "bob"] {
        until_offered(&crowded, &crowded.user(user), "crm_work", true).await;
    }
    remote.process.printed("closed alice", 1).await;

    let quiet = remote.app(&settings("idle_timeout = '1s'")).start().await;
    until_offered(&quiet, &quiet.user("sam"), "crm_work", true).await;
    remote.process.printed("closed sam", 1).await;
    assert!(!remote.process.output().contains("closed bob"));
}

#[tokio::test]
async fn one_id_in_two_tenants_has_two_sessions() {
    needs_installed!(PYTHON_SDK);
    let remote = Remote::start("legacy").await;
    let app = remote.app("headers = { X-User = '{{ user.id }}' }\nmax_sessions = 1").start().await;
    for user in ["acme/alice", "zeta/alice"] {
        until_offered(&app, &app.user(user), "crm_work", true).await;
    }
    remote.process.printed("closed alice", 1).await;

    let app = remote.app("headers = { X-User = '{{ user.tenant }}' }").start().await;
    let said = results(&app, &app.user("acme/alice"), [("crm.whoami", json!({}))]).await.concat();
    assert!(said.contains("acme"), "{said}");
}

#[tokio::test]
async fn a_refusal_is_no_unknown_outcome_and_shows_no_secret() {
    needs_installed!(PYTHON_SDK);
    let remote = Remote::start("current").await;
    let refused = async |user: &str| {
        let app = remote.app(&format!("headers = {{ X-User = '{user}', Authorization = 'Bearer open-sesame' }}"));
        let app = app.start().await;
        let result = results(&app, &app.user("alice"), [("crm.whoami", json!({ "fail": true }))]).await.concat();
        (app, result)
    };
    let unsent = "The MCP server is unavailable or refused the request, so the call was not made";
    for (user, reason) in [("stranger", "The MCP server crm is unavailable"), ("guest", unsent)] {
        let (app, result) = refused(user).await;
        assert_eq!(result, error(reason));
        eventually("it is logged", async || app.process.output().contains("Refused [hidden] with key=[hidden]")).await;
        assert!(!app.process.output().contains("sesame"));
    }
    let (_app, result) = refused("al").await;
    assert!(result.contains("al [hidden]") && !result.contains("sesame"), "{result}");
}
