//! An agent's tools, and the check that a model's call fits one of them.

use std::sync::Arc;

use everthread_core::{
    json::Object,
    message::{Call, ToolSpec},
    text::excerpt,
};
use jsonschema::Validator;
use serde_json::Value;

use crate::tools::{READ_RESULT, Tool};

const MAX_COMPLAINTS: usize = 5;
const COMPLAINT_CHARS: usize = 300;

/// What a call to a tool sets in motion.
#[derive(Clone)]
pub(crate) enum Action {
    Call(Arc<dyn Tool>),
    Task,
}

/// A tool whose schema has been compiled.
#[derive(Clone)]
pub struct Checked {
    spec: ToolSpec,
    action: Action,
    validator: Option<Arc<Validator>>,
}

impl Checked {
    /// Fails, saying why, if the tool's `parameters` are no JSON Schema.
    pub fn new(spec: ToolSpec, tool: impl Tool + 'static) -> Result<Self, String> {
        Self::compile(spec, Action::Call(Arc::new(tool)))
    }

    pub(crate) fn builtin(spec: ToolSpec, tool: impl Tool + 'static) -> Self {
        Self::new(spec, tool).expect("built-in schemas are valid")
    }

    /// For a tool that checks its arguments itself, so that a schema which cannot be compiled here does no harm.
    pub(crate) fn lenient(spec: ToolSpec, tool: impl Tool + 'static) -> Self {
        let validator = jsonschema::validator_for(&spec.parameters).ok().map(Arc::new);
        Self { spec, action: Action::Call(Arc::new(tool)), validator }
    }

    pub(crate) fn task(spec: ToolSpec) -> Self {
        Self::compile(spec, Action::Task).expect("built-in schemas are valid")
    }

    fn compile(spec: ToolSpec, action: Action) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&spec.parameters).map_err(|error| error.to_string())?;
        Ok(Self { spec, action, validator: Some(Arc::new(validator)) })
    }

    pub(crate) fn resolve(&self, call: &Call, edited: Option<&Object>) -> Result<(Action, Object), String> {
        let args = edited.cloned().map_or_else(|| call.args(), Ok).map_err(|error| {
            format!("The arguments for {} are not a complete JSON object ({error}), so it was not run", call.name)
        })?;
        self.validate(&args).map_err(|wrong| format!("Invalid arguments for {}: {wrong}", call.name))?;
        Ok((self.action.clone(), args))
    }

    fn validate(&self, args: &Object) -> Result<(), String> {
        let Some(validator) = &self.validator else { return Ok(()) };
        let value = Value::Object(args.clone());
        let complaint = |error: jsonschema::ValidationError<'_>| {
            let said = excerpt(&error.to_string(), COMPLAINT_CHARS).into_owned();
            match error.instance_path().as_str().strip_prefix('/') {
                Some(path) => format!("{path}: {said}"),
                None => said,
            }
        };
        let complaints: Vec<_> = validator.iter_errors(&value).take(MAX_COMPLAINTS).map(complaint).collect();
        if complaints.is_empty() { Ok(()) } else { Err(complaints.join("; ")) }
    }
}

#[derive(Clone, Default)]
pub struct Toolbox {
    tools: Vec<Checked>,
    specs: Vec<ToolSpec>,
}

impl FromIterator<Checked> for Toolbox {
    fn from_iter<I: IntoIterator<Item = Checked>>(tools: I) -> Self {
        let tools: Vec<_> = tools.into_iter().collect();
        Self { specs: tools.iter().map(|tool| tool.spec.clone()).collect(), tools }
    }
}

impl Toolbox {
    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// The action and the arguments for a call, or what its author must be told is wrong with it. `edited` arguments
    /// replace the call's own.
    pub(crate) fn resolve(&self, call: &Call, edited: Option<&Object>) -> Result<(Action, Object), String> {
        self.find(&call.name).ok_or_else(|| Self::unknown(call, self.specs.iter()))?.resolve(call, edited)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Checked> {
        let pager = || (name == Call::READ_RESULT).then(|| &*READ_RESULT);
        self.tools.iter().find(|tool| tool.spec.name == name).or_else(pager)
    }

    pub(crate) fn unknown<'a>(call: &Call, available: impl Iterator<Item = &'a ToolSpec>) -> String {
        let names: Vec<_> = available.map(|spec| spec.name.as_str()).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("Unknown tool: {}. Available tools: {known}", call.name)
    }
}
