//! The names in a tool's file that may be misspelt settings.

use serde_json::{Value, json};

use crate::app::{App, Language};

async fn strays(app: &App, name: &str, source: &str) -> Value {
    let info = app.describe(&app.write(name, source)).await.unwrap();
    info.strays.into_iter().map(|stray| (stray.name, stray.fits)).collect()
}

#[tokio::test]
async fn a_python_name_is_reported_with_the_unset_settings_that_its_value_fits() {
    if !Language::Python.is_installed() {
        return;
    }
    let lazy = "class Lazy:\n  def __getattribute__(self, name): raise OSError(name)\nsettings = Lazy()";
    let files = [
        ("idempotant = True", "x", json!({"idempotant": ["idempotent"]})),
        ("idempotent = idempotant = True\n_hidden = 'a'\nlimit = 300", "x", json!({})),
        ("icon = lable = 'a'", "x", json!({"lable": ["description", "label"]})),
        (
            "paramters = INPUT_SCHEMA = {'properties': {}}",
            "x",
            json!({"paramters": ["parameters"], "INPUT_SCHEMA": ["parameters"]}),
        ),
        ("SHAPE = {'properties': {}}", "**args", json!({"SHAPE": ["parameters"]})),
        ("SHAPE = {'properties': {}}", "x", json!({})),
        (lazy, "x", json!({})),
    ];
    let app = App::new();
    for (n, (names, arguments, expected)) in files.into_iter().enumerate() {
        let source = format!("{names}\ndef tool{n}({arguments}): pass");
        assert_eq!(strays(&app, &format!("tool{n}.py"), &source).await, expected, "{source}");
    }
}

#[tokio::test]
async fn so_is_an_export_of_javascript() {
    let app = App::new();
    if !app.install("node_modules/zod", "node_modules/zod") {
        return;
    }
    let files = [
        ("idempotant = true", json!({"idempotant": ["idempotent"]})),
        ("inputSchema = { type: 'object' }", json!({"inputSchema": ["parameters"]})),
        ("schema = z.object({})", json!({"schema": ["parameters"]})),
        ("args = { town: z.string() }", json!({"args": ["parameters"]})),
        ("parameters = z.object({}), address = z.object({})", json!({})),
        ("outputSchema = z.object({}), limit = 300, none = null, options = {}, helper = () => 1", json!({})),
    ];
    for (n, (exports, expected)) in files.into_iter().enumerate() {
        let source = format!("import {{ z }} from 'zod'; export const {exports}; export default () => 1");
        assert_eq!(strays(&app, &format!("tool{n}.js"), &source).await, expected, "{exports}");
    }
    let common = "module.exports = () => 1; module.exports.idempotant = true";
    assert_eq!(strays(&app, "common.js", common).await, json!({"idempotant": ["idempotent"]}));
}
