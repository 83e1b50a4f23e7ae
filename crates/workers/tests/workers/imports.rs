//! How files are read, and how they find each other.

use serde_json::json;

use crate::app::{App, Language};

#[tokio::test]
async fn each_python_tool_gets_its_own_neighbours_and_leaves_no_litter() {
    if !Language::Python.is_installed() {
        return;
    }
    let app = App::new();
    app.write("shared.py", "NAME = 'root'");
    for agent in ["a", "b"] {
        app.write(&format!("{agent}/_helper.py"), "from _lib.deep import NAME");
        app.write(&format!("{agent}/_lib/deep.py"), &format!("NAME = '{agent}'"));
        let source = "import _helper, shared\nfrom . import _helper as relative\n\
                      def who():\n  import _lib.deep\n  return [_helper.NAME, _lib.deep.NAME, shared.NAME, relative is _helper]";
        let tool = app.write(&format!("{agent}/who.py"), source);
        assert_eq!(app.call(&tool, json!({})).await, Ok(json!([agent, agent, "root", true])));
    }
    for folder in ["", "a", "a/_lib"] {
        assert!(!app.path(folder).join("__pycache__").exists());
    }
}

#[tokio::test]
async fn a_python_tool_named_like_a_standard_module_does_not_shadow_it() {
    if !Language::Python.is_installed() {
        return;
    }
    let app = App::new();
    app.write("tools/email.py", "raise SystemExit('shadowed')");
    let source = "import calendar as real, smtplib, email.utils\n\
                  def calendar(): return [real.isleap(2024), email.utils.unquote('<a>')]";
    let tool = app.write("tools/calendar.py", source);
    assert_eq!(app.call(&tool, json!({})).await, Ok(json!([true, "a"])));
}

#[tokio::test]
async fn a_file_with_a_bom_and_crlf_loads_like_a_clean_one() {
    let files = [
        (Language::Python, "my-tool.py", "def my_tool():\n    '''One.\n\n    Two.\n    '''\n    return 1\n"),
        (Language::Node, "a.mjs", "export const description = `One.\n\nTwo.`;\nexport default () => 1;\n"),
        (Language::Node, "b.js", "module.exports = () => 1;\nmodule.exports.description = `One.\n\nTwo.`;\n"),
    ];
    let app = App::new();
    for (_, name, source) in files.into_iter().filter(|row| row.0.is_installed()) {
        let tool = app.write(name, &format!("\u{feff}{}", source.replace('\n', "\r\n")));
        assert_eq!(app.describe(&tool).await.unwrap().description, "One.\n\nTwo.");
        assert_eq!(app.call(&tool, json!({})).await, Ok(json!(1)));
    }
}

#[tokio::test]
async fn a_js_file_is_esm_or_commonjs_whatever_package_json_says() {
    if !Language::Node.is_installed() {
        return;
    }
    let app = App::new();
    app.write("node_modules/dep/index.js", "exports.n = 1");
    for (folder, package) in
        [("none", ""), ("bare", "{}"), ("esm", r#"{"type":"module"}"#), ("cjs", r#"{"type":"commonjs"}"#)]
    {
        if !package.is_empty() {
            app.write(&format!("{folder}/package.json"), package);
        }
        app.write(&format!("{folder}/_esm.js"), &format!("export const name = '{folder}'"));
        app.write(&format!("{folder}/_cjs.js"), &format!("exports.name = '{folder}'"));
        let sources = [
            "import { name } from './_esm.js'; import { n } from 'dep'; import 'everthread';
             export const description = 'D'; export default () => [name, n]",
            "const { name } = require('./_cjs.js'), { n } = require('dep');
             module.exports = { description: 'D', default: () => [name, n] }",
        ];
        for (n, source) in sources.into_iter().enumerate() {
            let tool = app.write(&format!("{folder}/tool{n}.js"), source);
            assert_eq!(app.call(&tool, json!({})).await, Ok(json!([folder, 1])), "{tool:?}");
            assert_eq!(app.describe(&tool).await.unwrap().description, "D");
        }
    }
}
