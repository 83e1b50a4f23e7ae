//! An agent's tools, and the check that a model's call fits one of them.

use std::sync::OnceLock;

use everthread_app::Schema;

use everthread_core::{
    json::Object,
    message::{Call, ToolSpec},
};

use serde_json::Value;

use super::tool::{NativeTool, ToolKind};
use crate::error::Result;

/// A tool with its schema compiled, so that calls can be checked against it.
#[derive(Clone)]
pub struct CheckedTool {
    spec: ToolSpec,
    kind: ToolKind,
    /// A built-in tool's is compiled at its first call, which saves an idle server the memory for the compiler.
    schema: OnceLock<Option<Schema>>,
}

impl CheckedTool {
    /// Fails, saying why, if the tool's `parameters` are no JSON Schema.
    pub(crate) fn new(spec: ToolSpec, kind: ToolKind) -> Result<Self, String> {
        Ok(Self { schema: Some(Schema::for_tool(spec.parameters.clone())?).into(), spec, kind })
    }

    pub fn native(spec: ToolSpec, tool: NativeTool) -> Result<Self, String> {
        Self::new(spec, ToolKind::Native(tool))
    }

    pub(crate) fn builtin(spec: ToolSpec, kind: ToolKind) -> Self {
        Self { spec, kind, schema: OnceLock::new() }
    }

    /// For a tool that checks its arguments itself, so that a schema which cannot be compiled here does no harm.
    pub(crate) fn lenient(spec: ToolSpec, kind: ToolKind) -> Self {
        Self { schema: Schema::for_tool(spec.parameters.clone()).ok().into(), spec, kind }
    }

    /// For a tool whose own check is the only right one, because its schema says less or more than that.
    pub(crate) fn unchecked(spec: ToolSpec, kind: ToolKind) -> Self {
        Self { spec, kind, schema: None.into() }
    }

    pub(crate) fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    pub(crate) fn resolve(&self, call: &Call, edited: Option<&Object>) -> Result<(ToolKind, Object), String> {
        let args = edited.cloned().map_or_else(|| call.args(), Ok).map_err(|error| {
            format!("The arguments for {} are not a complete JSON object ({error}), so it was not run", call.name)
        })?;
        self.validate(&args).map_err(|wrong| format!("Invalid arguments for {}: {wrong}", call.name))?;
        Ok((self.kind.clone(), args))
    }

    fn validate(&self, args: &Object) -> Result<(), String> {
        let built_in = || Some(Schema::for_tool(self.spec.parameters.clone()).expect("built-in schemas are valid"));
        self.schema.get_or_init(built_in).as_ref().map_or(Ok(()), |schema| schema.check(&Value::Object(args.clone())))
    }
}

#[derive(Clone, Default)]
pub struct Toolbox {
    tools: Vec<CheckedTool>,
    specs: Vec<ToolSpec>,
}

impl Toolbox {
    /// The `unlisted` tools can be called, but are not among the specs.
    pub(crate) fn new(mut tools: Vec<CheckedTool>, unlisted: impl IntoIterator<Item = CheckedTool>) -> Self {
        let specs = tools.iter().map(|tool| tool.spec.clone()).collect();
        tools.extend(unlisted);
        Self { tools, specs }
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// The tool and the arguments for a call, or what its author must be told is wrong with it. `edited` arguments
    /// replace the call's own.
    pub(crate) fn resolve(&self, call: &Call, edited: Option<&Object>) -> Result<(ToolKind, Object), String> {
        self.find(&call.name).ok_or_else(|| Self::unknown(call, self.specs.iter()))?.resolve(call, edited)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&CheckedTool> {
        self.tools.iter().find(|tool| tool.spec.name == name)
    }

    pub(crate) fn unknown<'a>(call: &Call, available: impl Iterator<Item = &'a ToolSpec>) -> String {
        let names: Vec<_> = available.map(|spec| spec.name.as_str()).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("Unknown tool: {}. Available tools: {known}", call.name)
    }
}
