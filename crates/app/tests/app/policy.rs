use crate::fixture::Fixture;

#[test]
fn the_policy_is_the_one_file_of_that_name_in_the_root() {
    assert_eq!(Fixture::new().touch(&["policy.md", "policy.test.ts", "tools/policy.py"]).app().policy, None);
    assert_eq!(Fixture::new().touch(&["policy.mjs", "policies.py"]).app().policy, Some("policy.mjs".into()));
}

#[test]
fn two_policies_or_a_link_to_nowhere_are_an_error() {
    Fixture::new()
        .touch(&["policy.js", "policy.py"])
        .reports(&[("policy.py", "error: the policy is also defined by policy.js")]);
    Fixture::new().link("policy.py", "gone.py").reports(&[("policy.py", "error: cannot read")]);
}

#[test]
fn a_near_miss_of_the_name_is_a_warning() {
    for (file, meant) in [
        ("Policy.py", "py"),
        ("policies.ts", "ts"),
        ("polcy.mjs", "mjs"),
        ("policy.cjs", "js"),
        ("policy.py.txt", "py"),
    ] {
        let (app, problems) = Fixture::new().touch(&[file]).reports(&[(file, &format!("to `policy.{meant}`"))]);
        assert_eq!((app.policy, problems[0].is_error()), (None, false));
    }
}
