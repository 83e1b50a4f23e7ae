//! Lists the sources of `sdk/` for `src/shims.rs`, so that a new file cannot be left out of the binary.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from).ok_or_else(|| io::Error::other(variable));
    let (sdk, out) = (folder("CARGO_MANIFEST_DIR")?.join("../../sdk"), folder("OUT_DIR")?);
    for (language, extensions) in [("python", &["py"][..]), ("node", &["js", "json"])] {
        let base = sdk.join(language);
        println!("cargo::rerun-if-changed=../../sdk/{language}");
        let mut files = Vec::new();
        collect(&base, extensions, &mut files)?;
        files.sort();
        let rows = files.iter().filter_map(|file| {
            let name = file.strip_prefix(&base).ok()?.to_str()?;
            let path = format!("/../../sdk/{language}/{name}");
            Some(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n"))
        });
        fs::write(out.join(format!("{language}.rs")), format!("&[\n{}]", rows.collect::<String>()))?;
    }
    Ok(())
}

fn collect(folder: &Path, extensions: &[&str], files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        // No worker needs the npm package's client.
        if name == "node_modules" || path.ends_with("node/client") || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            collect(&path, extensions, files)?;
        } else if path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)) {
            files.push(path);
        }
    }
    Ok(())
}
