//! How a client may show a step of a run.

use serde::{Deserialize, Serialize};

/// How a client may show a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepDisplay {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub icon: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl StepDisplay {
    const LABEL_CHARS: usize = 120;

    /// `None` if there is nothing to show.
    pub fn new(icon: Option<&str>, label: Option<&str>) -> Option<Self> {
        let label = label.map(|label| match crate::text::head(label, Self::LABEL_CHARS) {
            whole if whole.len() == label.len() => whole.into(),
            _ => crate::text::excerpt(label, Self::LABEL_CHARS - 1).into_owned(),
        });
        (icon.is_some() || label.is_some()).then(|| Self { icon: icon.map(Into::into), label })
    }
}
