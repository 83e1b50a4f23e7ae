//! Hooks: the app's own functions around each model call and tool call, and what they may return.
//!
//! A hook is a guard, so whatever it returns is either understood in full or refused as a [`WrongShape`].

mod model;
mod tool;

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

pub use self::{
    model::{ModelInput, ModelVerdict, Purpose},
    tool::{ConsentRequest, Screening, ToolVerdict, replaced_result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    BeforeModel,
    BeforeTool,
    AfterTool,
    OnEvent,
}

/// Says what a hook should have returned. It never quotes what was returned, which may be what the hook was to hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it must return {0}")]
pub struct WrongShape(&'static str);

impl Hook {
    pub const ALL: [Self; 4] = [Self::BeforeModel, Self::BeforeTool, Self::AfterTool, Self::OnEvent];

    /// As Python spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::BeforeModel => "before_model",
            Self::BeforeTool => "before_tool",
            Self::AfterTool => "after_tool",
            Self::OnEvent => "on_event",
        }
    }

    /// As JavaScript spells it.
    pub fn camel_name(self) -> &'static str {
        match self {
            Self::BeforeModel => "beforeModel",
            Self::BeforeTool => "beforeTool",
            Self::AfterTool => "afterTool",
            Self::OnEvent => "onEvent",
        }
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Reads an object, or null as an empty one. serde alone would also take a list for a struct's fields in order.
fn read<T: DeserializeOwned + Default>(returned: Value, expected: WrongShape) -> Result<T, WrongShape> {
    match returned {
        Value::Null => Ok(T::default()),
        Value::Object(_) => serde_json::from_value(returned).map_err(|_| expected),
        _ => Err(expected),
    }
}
