//! TypeScript tools, with each way of running them.

use serde_json::json;

use crate::app::{App, Language};

const TOOL: &str = "import { Context } from 'everthread';
import { twice } from './_helper.js';
interface Args { n: number }
export default (args: Args, ctx: Context): unknown => [twice(args.n), ctx.agentId];";
const HELPER: &str = "export const twice = (n: number): number => 2 * n;";

#[tokio::test]
async fn typescript_runs_through_whichever_compiler_the_app_has() {
    for (package, name) in [("typescript", "typescript"), ("typescript-5", "typescript"), ("esbuild", "esbuild")] {
        let app = App::new();
        if !app.install(&format!("node_modules/{package}"), &format!("node_modules/{name}")) {
            return;
        }
        app.write("_helper.ts", "enum Factor { Two = 2 }\nexport const twice = (n: number) => Factor.Two * n;");
        assert_eq!(app.call(&app.write("a.ts", TOOL), json!({"n": 2})).await, Ok(json!([4, "support"])), "{package}");

        let throws = "interface A {\n  a: 1;\n}\nthrow new Error('no');\nexport {};";
        for (name, source, message) in [("b.ts", "\n\n\nconst a: = 1;", "SyntaxError: "), ("c.ts", throws, "Error: no")]
        {
            let error = app.describe(&app.write(name, source)).await.unwrap_err();
            assert!(error.message.starts_with(message) && error.line == Some(4), "{package}: {error:?}");
        }
    }
}

#[tokio::test]
async fn with_no_compiler_node_strips_types_or_says_what_to_install() {
    if !Language::Node.is_installed() {
        return;
    }
    let app = App::new();
    let probe = app.tool(Language::Node, "probe", "", "return 'stripTypeScriptTypes' in await import('node:module')");
    app.write("_helper.ts", HELPER);
    let tool = app.write("a.ts", TOOL);
    if app.call(&probe, json!({})).await.unwrap() == true {
        assert_eq!(app.call(&tool, json!({"n": 2})).await, Ok(json!([4, "support"])));
    } else {
        let error = app.describe(&tool).await.unwrap_err();
        assert!(error.message.ends_with("cannot run TypeScript by itself"), "{error:?}");
        assert!(error.help.unwrap().contains("npm install typescript"));
    }
}
