//! Builds the web console with npm, and lists its files for `src/console.rs`. Without npm the list is empty.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

/// What is in `console/` and is no input to its build.
const NOT_INPUT: [&str; 4] = ["node_modules", "dist", "tests", "test-results"];
const LOCK: &str = "package-lock.json";
/// The npm package's client, which the console is built on.
const CLIENT: [&str; 2] = ["sdk/node/client", "sdk/node/package.json"];

fn main() -> io::Result<()> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from).ok_or_else(|| io::Error::other(variable));
    let (root, out) = (folder("CARGO_MANIFEST_DIR")?.join("../.."), folder("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=EVERTHREAD_CONSOLE");
    println!("cargo::rerun-if-changed=../../console/{LOCK}");
    let wanted = env::var("EVERTHREAD_CONSOLE").unwrap_or_default();
    let built = if wanted == "off" { Ok(Vec::new()) } else { build(&root, &out) };
    let rows = match built {
        Err(error) if wanted != "required" => {
            println!("cargo::warning=the web console is left out: {error}");
            Vec::new()
        }
        built => built?,
    };
    fs::write(out.join("console.rs"), format!("&[\n{}]", rows.concat()))
}

/// Works on a copy, since a build must not write to its sources.
fn build(root: &Path, out: &Path) -> io::Result<Vec<String>> {
    let copy = &out.join("console");
    let installed = copy.join("node_modules").join(LOCK);
    for entry in fs::read_dir(copy).into_iter().flatten() {
        match entry?.path() {
            path if path.ends_with("node_modules") => {}
            path if path.is_dir() => fs::remove_dir_all(path)?,
            path => fs::remove_file(path)?,
        }
    }
    if out.join("sdk").exists() {
        fs::remove_dir_all(out.join("sdk"))?;
    }
    let mut inputs = Vec::from(CLIENT.map(PathBuf::from));
    for entry in fs::read_dir(root.join("console"))? {
        let name = entry?.file_name();
        if !NOT_INPUT.iter().any(|skipped| name == *skipped) {
            inputs.push(Path::new("console").join(name));
        }
    }
    for input in inputs {
        println!("cargo::rerun-if-changed=../../{}", input.display());
        for file in files(root, &input)? {
            fs::create_dir_all(out.join(&file).parent().unwrap_or(out))?;
            fs::copy(root.join(&file), out.join(&file))?;
        }
    }
    if fs::read(&installed).ok() != Some(fs::read(copy.join(LOCK))?) {
        npm(copy, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::copy(copy.join(LOCK), installed)?;
    }
    npm(copy, &["run", "build"])?;
    let dist = copy.join("dist");
    let row = |file: PathBuf| format!("({file:?}, include_bytes!({:?})),\n", dist.join(&file));
    Ok(files(&dist, Path::new(""))?.into_iter().map(row).collect())
}

/// The files at or below `path`. Both are relative to `base`.
fn files(base: &Path, path: &Path) -> io::Result<Vec<PathBuf>> {
    if !base.join(path).is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(base.join(path))? {
        found.extend(files(base, &path.join(entry?.file_name()))?);
    }
    found.sort();
    Ok(found)
}

fn npm(folder: &Path, args: &[&str]) -> io::Result<()> {
    let run = Command::new("npm").args(args).current_dir(folder).output();
    let output = run.map_err(|error| io::Error::other(format!("cannot run npm ({error})")))?;
    let said = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
    if output.status.success() { Ok(()) } else { Err(io::Error::other(format!("npm {} failed: {said}", args[0]))) }
}
