//! The warnings of `check` about what loads, and would then fail in silence.

use everthread_testkit::*;

const AGENT: &str = "agents/chat/agent.md";
const REFUND: &str = "def refund(amount: float):\n    'Pay back.'\n";

/// What `check` prints of an app with the tool `refund`, this front matter and these further files.
async fn checked(front_matter: &str, files: &[(&str, &str)]) -> String {
    let folder = Folder::default();
    folder.write(AGENT, format!("---\n{front_matter}\n---\nBe brief."));
    folder.write("agents/chat/tools/refund.py", REFUND);
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let (code, said) = run_to_end(&mut everthread(["check", folder.arg()])).await;
    assert_eq!(code, 0, "{said}");
    said
}

#[tokio::test]
async fn each_silent_mistake_has_its_place_and_a_suggestion() {
    needs!("python3", "node");
    let python = format!("{REFUND}\nidempotant = True\n");
    let prefixed = format!("{REFUND}\nis_idempotent = True\n");
    let javascript = "export const description = 'A.';\nexport const Idempotent = true;\nexport default () => 1;";
    let schema = "export const description = 'A.';\nexport const schema = { type: 'object' };\nexport default () => 1;";
    let scenes = "- steps:\n    - call:\n        - refnud: {}";
    let cases: &[(_, &[_], _, _)] = &[
        ("approve:\n  refund: { when: args.amout > 5 }", &[], "agent.md:3", "did you mean `amount`?"),
        ("approve:\n  refund: { when: \"args['amout'] is defined\" }", &[], "agent.md:3", "did you mean `amount`?"),
        ("approve:\n  refund: { when: \"'a' in user.role\" }", &[], "agent.md:3", "did you mean `roles`?"),
        ("approve:\n  refund: { by: '{{ user.id }}' }", &[], "agent.md:3", "`by` is no template"),
        ("approve:\n  refund: { by: args.manager }", &[], "agent.md:3", "`by` is no template"),
        (
            "approve:\n  a: { when: args.force | default(false) }",
            &[("agents/chat/tools/a.py", "def a(): 'A.'")],
            "agent.md:3",
            "takes none",
        ),
        ("", &[("agents/chat/tool/a.py", "")], "chat/tool", "did you mean `tools`?"),
        (
            "title: One for each tenant\nmemory: { scope: [tenant] }",
            &[],
            "agent.md:3",
            "give callers or their keys a tenant",
        ),
        ("", &[("agents/chat/tools/refund.py", &*python)], "refund.py:4", "did you mean `idempotent`?"),
        ("", &[("agents/chat/tools/refund.py", &*prefixed)], "refund.py:4", "did you mean `idempotent`?"),
        ("", &[("agents/chat/tools/a.mjs", javascript)], "a.mjs:2", "did you mean `idempotent`?"),
        ("", &[("agents/chat/tools/a.mjs", schema)], "a.mjs:2", "did you mean `parameters`?"),
        ("", &[("tool/a.py", "")], "tool", "did you mean `tools`?"),
        ("", &[("agents/chat/Skill/a/SKILL.md", "")], "chat/Skill", "did you mean `skills`?"),
        ("", &[("scripted.yaml", scenes)], "scripted.yaml:3", "did you mean `refund`?"),
        ("", &[(".env", "SSL_CERT_FILE=gone.pem")], ".env", "no certificate can be read"),
    ];
    for (front_matter, files, place, help) in cases {
        let said = checked(front_matter, files).await;
        assert!(said.contains(place) && said.contains(help) && said.matches('⚠').count() == 1, "wanted {help}: {said}");
    }
}

#[tokio::test]
async fn what_is_right_gets_no_warning() {
    needs!("python3");
    let python = format!("{REFUND}\nidempotent = True\nLIMIT = 5\nverbose = False\n");
    let files = [
        ("agents/chat/tools/refund.py", &*python),
        ("agents/[tenant]/agent.md", "---\nmemory: { scope: [tenant] }\n---\nHello"),
        ("tool/__init__.py", ""),
        ("agents/chat/tool/agent.md", "A route of its own."),
        ("scripted.yaml", "- steps:\n    - call:\n        - refund: {}\n        - recall: {}"),
    ];
    let said = checked("approve:\n  refund: { when: args.amount > 5 and not user.admin, by: staff }", &files).await;
    assert!(!said.contains('⚠'), "{said}");
}
