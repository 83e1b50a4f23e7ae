//! An agent's `output` key: the JSON Schema that its answers must fit, written inline or in a file beside it.

use std::path::Path;

use everthread_core::json;
use serde_json::Value;

use crate::{
    files::{Document, Field, Problem},
    schema::Schema,
};

const HELP: &str = "write a JSON Schema here, or name a `.json` or `.yaml` file beside this one that holds it";

pub(super) fn read(field: Field<'_>, dir: &Path) -> Option<Schema> {
    let value = if field.is_table() { field.json()? } else { from_file(field, &dir.join(field.filled(HELP)?))? };
    match Schema::new(value) {
        Ok(schema) => Some(schema),
        Err(wrong) => field.reject_key(format!("`output` is not a valid JSON Schema: {wrong}"), HELP),
    }
}

fn from_file(field: Field<'_>, file: &Path) -> Option<Value> {
    let folder = field.source().folder();
    if !folder.has(file) {
        return field.reject(format!("there is no file {}", file.display()), HELP);
    }
    let source = folder.read(file)?;
    if file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
        let value = Document::yaml(&source, 0..source.text().len()).root("the schema").json();
        return value.filter(|_| !source.is_damaged());
    }
    let report = |error: &json::Error| folder.report(Problem::error(file, format!("this is not JSON: {error}"), HELP));
    json::parse(source.text().as_bytes()).inspect_err(report).ok()
}
