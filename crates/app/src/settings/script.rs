//! Reads the fixture file of the `scripted` provider.

use everthread_core::json::Object;

use crate::{
    files::{Document, Field, Source, Table},
    models::{Mention, Scene, Script, ScriptStep},
};

pub(super) const FILE: &str = "scripted.yaml";

pub(super) fn read(source: &Source<'_>) -> Script {
    let document = Document::yaml(source, 0..source.text().len());
    let mut mentions = Vec::new();
    let scenes = document.root("a script").list(|field| field.table(|table| scene(table, &mut mentions)));
    Script { scenes: scenes.unwrap_or_default(), mentions }
}

/// Reads the file whose path is in `field`.
pub(super) fn read_named(field: Field<'_>) -> Option<Script> {
    let (path, folder) = (field.text()?, field.source().folder());
    if !folder.root().join(&path).is_file() {
        return field.reject("there is no such file", "write the script's path from the app folder");
    }
    Some(read(&folder.read(path)?))
}

fn scene(table: &mut Table<'_>, mentions: &mut Vec<Mention>) -> Scene {
    let when = table.read("when", Field::text);
    table.require("steps", "add `steps:` with a list of the model's answers, such as `- say: Hello`");
    let mut note = |call: Field<'_>| {
        mentions.push(Mention { tool: call.key().into(), file: call.source().file().into(), line: call.key_line() });
    };
    let steps = table.read("steps", |field| field.list(|item| step(item, |_| (), &mut note)));
    Scene { when, steps: steps.unwrap_or_default() }
}

/// `further` reads any other keys that the step may have. `note` is given each call, whose key is its tool.
pub(crate) fn step<'a>(
    field: Field<'a>,
    further: impl FnOnce(&mut Table<'a>),
    note: &mut impl FnMut(Field<'_>),
) -> Option<ScriptStep> {
    let folder = field.source().folder();
    let errors = folder.error_count();
    let step = field.table(|table| {
        further(table);
        ScriptStep {
            think: table.read("think", Field::text),
            say: table.read("say", Field::text),
            calls: table.read("call", |field| field.list(|item| calls(item, note))).unwrap_or_default().concat(),
        }
    })?;
    if step == ScriptStep::default() && folder.error_count() == errors {
        return field.reject("this step does nothing", "give it `say`, `think` or `call`");
    }
    Some(step)
}

/// `{tool: {arguments}}`
fn calls(field: Field<'_>, note: &mut impl FnMut(Field<'_>)) -> Option<Vec<(String, Object)>> {
    let calls = field.entries()?;
    calls.iter().copied().for_each(note);
    Some(calls.into_iter().filter_map(|call| Some((call.key().into(), call.object()?))).collect())
}
