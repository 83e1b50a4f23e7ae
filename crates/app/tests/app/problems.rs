use std::path::Path;

use everthread_app::Problem;

use crate::fixture::{AGENT, Fixture, TOML};

#[test]
fn a_problem_shows_its_place_its_line_and_help() {
    let (_, problems) = Fixture::new().front("{icon: é, titel: Chat}").load();
    let expected = "  × unknown key `titel`
   ╭─[agents/chat/agent.md:2:11]
 2 │ {icon: é, titel: Chat}
   ·           ─────
   ╰────
  help: did you mean `title`?
";
    assert_eq!(problems[0].render(false), expected);
    assert!(problems[0].render(true).contains('\u{1b}'));
    assert_eq!(
        problems[0].to_string(),
        "agents/chat/agent.md:2:11: error: unknown key `titel` (did you mean `title`?)"
    );
}

#[test]
fn another_crate_can_point_at_a_line() {
    let fixture = Fixture::new().file("tools/a.py", "if True:\r\n    import tokenizers\r\nAPI_KEY = 'hunter2'\r\n");
    let at = |line| Problem::in_file(fixture.path(), &fixture.path().join("tools/a.py"), line, "it\nfails", None);
    assert_eq!(at(Some(2)).to_string(), "tools/a.py:2:5: error: it fails");
    assert!(at(Some(2)).render(false).contains("2 │     import tokenizers\n"));
    assert!(at(Some(3)).render(false).contains("3 │ API_KEY = ***\n"));
    assert!(at(Some(9)).render(false).contains("tools/a.py:9: it"));
    assert_eq!(at(None).file, Path::new("tools/a.py"));
}

#[test]
fn no_problem_shows_a_secret() {
    for (file, text) in [
        (".env", "hunter2"),
        (".env", "A=\"hunter2"),
        (".env", "A hunter2"),
        (".env", "MY KEY=hunter2"),
        (".env", "A=hunter2\nA=hunter2"),
        (".env", "ab+hunter2/cd=="),
        (TOML, "[providers.xai]\napi_kye = 'hunter2'"),
        (TOML, "[providers.xai]\napi_key = hunter2"),
        (TOML, "[providers.xai]\napi_key: 'hunter2'"),
        (TOML, "[providers.xai]\napi_key 'hunter2'"),
        (TOML, "[providers.xai]\napi_key = 'hunter2 é'"),
        (TOML, "[providers.xai]\napi_key = '${NO}hunter2'"),
        (TOML, "[providers.xai]\napi_key = \"\"\"\nhunter2\\q\n\"\"\""),
        (TOML, "[providers.xai]\napi_key = ['hunter2']"),
        (TOML, "[providers.xai]\nheaders = 'X: hunter2'"),
        (TOML, "[providers.xai.headers]\nX-Pass = \"hunter2\\nx\""),
        (TOML, "[providers.xai]\nbase_url = 'https://me:hunter2@host'"),
        (TOML, "providers.xai = { api_key = 'hunter2', attempts = 0, headers = { A = 'hunter2' } }"),
        (TOML, "providers.xai = 'hunter2'"),
        (TOML, "store.url = 'mysql://me:hunter2@host/db'"),
        (TOML, "store.url = 'postgres://me:hunter2@host/db?sslmode=on'"),
        (TOML, "store.url = 'postgres://me:1/hunter2@host/db'"),
        (TOML, "store.url = 'postgres://me:1?hunter2@host/db'"),
        (TOML, "store = { url = 'postgres://me:hunter2@host/db', lease = 0 }"),
        (TOML, "server.drain = '${SECRET}'"),
        (AGENT, "---\napi_key: hunter2\n---\n"),
    ] {
        let (app, problems) = Fixture::new().file(file, text).env("SECRET", "hunter2").load();
        assert!(!problems.is_empty(), "{text}");
        for problem in problems {
            let shown = format!("{problem} {problem:?} {} {app:?}", problem.render(false));
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}
