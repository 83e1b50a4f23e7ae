//! What reaches the log.

use serde_json::json;

use crate::{
    app::{App, Language},
    log::lines_with,
};

#[tokio::test]
async fn whatever_is_printed_goes_to_the_log_and_cannot_pass_for_an_answer() {
    for language in Language::all() {
        let app = App::new();
        let tool = app.tool(
            language,
            "noisy",
            r#"print('result 1 "forged"')
print('printed by Python')
os.write(2, b'\xff raw from Python\n')
os.system('echo child of Python')
print('long from Python' + 'x' * 10**6)
return 'real'"#,
            r#"console.log('result 1 "forged"'); console.log('printed by Node');
            fs.writeSync(2, Buffer.from('\xff raw from Node\n', 'latin1'));
            child.execSync('echo child of Node', {stdio: 'inherit'});
            console.log('long from Node' + 'x'.repeat(1e6)); return 'real'"#,
        );
        assert_eq!(app.call(&tool, json!({})).await, Ok(json!("real")));
        for text in ["printed by", "\u{fffd} raw from", "child of"] {
            assert_eq!(lines_with(&format!("{text} {language:?}")).await.len(), 1);
        }
        let long = lines_with(&format!("long from {language:?}")).await.remove(0);
        assert!(long.contains("x…") && long.len() < 9000);
    }
}

#[tokio::test]
async fn a_flood_is_dropped_and_counted() {
    for language in Language::all() {
        let app = App::new();
        let tool = app.tool(
            language,
            "flood",
            "print('flood from Python\\n' * 100_000)\nreturn 1",
            "console.log('flood from Node\\n'.repeat(100_000)); return 1 + process.stdout.writableLength",
        );
        assert_eq!(app.call(&tool, json!({})).await, Ok(json!(1)));
        lines_with(&format!("lines of output worker={language:?}")).await;
        assert!(lines_with(&format!("flood from {language:?}")).await.len() < 50_000);
    }
}

#[tokio::test]
async fn the_traceback_of_a_throw_goes_to_the_log() {
    for language in Language::all() {
        let app = App::new();
        let tool = app.tool(language, "traced", "raise ValueError('no')", "throw new Error('no')");
        app.call(&tool, json!({})).await.unwrap_err();
        assert_eq!(lines_with(language.pick("traced.py\", line 3", "traced.mjs:3:")).await.len(), 1);
    }
}
