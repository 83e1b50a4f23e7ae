//! Reads the fixture file of the `scripted` provider.

use everthread_core::json::Object;

use crate::{
    files::{Document, Field, Source, Table},
    models::{Scene, Script, ScriptStep},
};

pub(super) const FILE: &str = "scripted.yaml";

pub(super) fn read(source: &Source<'_>) -> Script {
    let document = Document::yaml(source, 0..source.text().len());
    Script { scenes: document.root("a script").list(|field| field.table(scene)).unwrap_or_default() }
}

/// Reads the file whose path is in `field`.
pub(super) fn read_named(field: Field<'_>) -> Option<Script> {
    let (path, folder) = (field.text()?, field.source().folder());
    if !folder.root().join(&path).is_file() {
        return field.reject("there is no such file", "write the script's path from the app folder");
    }
    Some(read(&folder.read(path)?))
}

fn scene(table: &mut Table<'_>) -> Scene {
    let when = table.read("when", Field::text);
    table.require("steps", "add `steps:` with a list of the model's answers, such as `- say: Hello`");
    Scene { when, steps: table.read("steps", |field| field.list(step)).unwrap_or_default() }
}

fn step(field: Field<'_>) -> Option<ScriptStep> {
    let folder = field.source().folder();
    let errors = folder.error_count();
    let step = field.table(|table| ScriptStep {
        think: table.read("think", Field::text),
        say: table.read("say", Field::text),
        calls: table.read("call", |field| field.list(calls)).unwrap_or_default().concat(),
    })?;
    if step == ScriptStep::default() && folder.error_count() == errors {
        return field.reject("this step does nothing", "give it `say`, `think` or `call`");
    }
    Some(step)
}

/// `{tool: {arguments}}`
fn calls(field: Field<'_>) -> Option<Vec<(String, Object)>> {
    Some(field.entries()?.into_iter().filter_map(|call| Some((call.key().into(), call.object()?))).collect())
}
