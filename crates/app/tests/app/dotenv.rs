use crate::fixture::Fixture;

#[test]
fn the_usual_forms_are_read() {
    let text = r#"
# comment
A=plain text # comment
export B = "two\nlines \"quoted\" # kept" # comment
  C='raw \n ${A}'
D="first
E=inside
last"
F=
G=a#b==
exported=1
"#;
    let app = Fixture::new().file(".env", text).app();
    assert_eq!(
        app.env.iter().collect::<Vec<_>>(),
        [
            ("A", "plain text"),
            ("B", "two\nlines \"quoted\" # kept"),
            ("C", r"raw \n ${A}"),
            ("D", "first\nE=inside\nlast"),
            ("F", ""),
            ("G", "a#b=="),
            ("exported", "1"),
        ]
    );
}

#[test]
fn the_real_environment_wins() {
    let env = Fixture::new().file(".env", "A=file\nB=file").env("A", "real").app().env;
    assert_eq!(env.iter().collect::<Vec<_>>(), [("A", "real"), ("B", "file")]);
    assert_eq!(format!("{env:?}"), r#"{"A", "B"}"#);
}

#[test]
fn each_bad_line_is_reported_once_and_the_rest_is_read() {
    let (app, _) = Fixture::new()
        .file(".env", "stray\nA=\"open\nB=\"b\"\nOPENAI_API_KEY: key\nC=“c”\nB=again\n")
        .front("model: openai/x")
        .reports(&[
            (".env:1", "NAME=value"),
            (".env:2", "closing quote"),
            (".env:4", "NAME=value"),
            (".env:5", "curly"),
            (".env:6", "warning: this variable is set twice"),
        ]);
    assert_eq!(app.env.get("B"), Some("again"));
}

#[test]
fn a_virtual_environment_of_that_name_is_ignored() {
    assert_eq!(Fixture::new().touch(&[".env/pyvenv.cfg"]).app().env.iter().count(), 0);
}
