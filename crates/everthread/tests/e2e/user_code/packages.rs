//! The typed packages, installed into an app as the manual says.

use std::process::Command;

use super::*;

fn run(folder: &Folder, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> (bool, String) {
    let output = Command::new(program).args(args).current_dir(folder.path()).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_node_package_gives_ctx_its_types() {
    needs!("npm");
    let (folder, tsc) = (Folder::default(), repository().join("node_modules/typescript/bin/tsc"));
    if !(tsc.exists() || skip("TypeScript is not installed")) {
        return;
    }
    folder.write("package.json", "{}");
    let package = repository().join("sdk/node");
    let (installed, said) = run(
        &folder,
        "npm",
        &["install", "--prefer-offline", "--no-audit", "--install-links", package.to_str().unwrap()],
    );
    assert!(installed, "{said}");
    let tool = "import type { Context } from 'everthread';\nexport default (_: {}, ctx: Context) => ctx.getValu('k');";
    folder.write("tool.mts", tool);
    let (_, said) = run(&folder, tsc, &["--noEmit", "--strict", "--module", "nodenext", "tool.mts"]);
    assert!(said.contains("Did you mean 'getValue'?") && said.matches("error").count() == 1, "{said}");
}
