//! What a client of LangGraph's may ask of a graph's run, besides its input.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{id::Seq, json::Object};

/// The values are the client's, in LangGraph's own shapes, and null where it has said nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GraphOptions {
    pub config: Value,
    pub context: Value,
    /// `resume`, `update` and `goto`. The answers to pending questions are decisions, and not in here.
    pub command: Object,
    /// The keys of `configurable` that name the checkpoint to go on from.
    pub checkpoint: Object,
    pub interrupt_before: Value,
    pub interrupt_after: Value,
    /// The stream modes that are wanted besides `values`, `updates` and `custom`.
    pub modes: Vec<String>,
    /// Whether the parts of subgraphs are wanted.
    pub subgraphs: bool,
}

/// The options that a thread was last given. There is one, under the empty key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GivenOptions {
    pub options: GraphOptions,
    /// The end of the history at that time.
    pub at: Seq,
}

impl GivenOptions {
    /// Those of the run that follows `anchor`. One that was given none has the thread's last config and context.
    pub fn of_run(self, anchor: Seq) -> Self {
        if self.at > anchor {
            return self;
        }
        let GraphOptions { config, context, .. } = self.options;
        Self { options: GraphOptions { config, context, ..GraphOptions::default() }, at: anchor }
    }
}

impl GraphOptions {
    /// A run's metadata goes into its checkpoints, beside that of its config.
    pub fn add_metadata(&mut self, of_run: &Object) {
        let mut config = self.config.as_object().cloned().unwrap_or_default();
        let mut metadata = of_run.clone();
        metadata.extend(self.config["metadata"].as_object().cloned().unwrap_or_default());
        config.insert("metadata".into(), metadata.into());
        self.config = config.into();
    }

    /// For a run that goes on, which keeps the settings that it is not given anew.
    #[must_use]
    pub fn after(mut self, earlier: Self) -> Self {
        let kept = [
            (&mut self.config, earlier.config),
            (&mut self.context, earlier.context),
            (&mut self.interrupt_before, earlier.interrupt_before),
            (&mut self.interrupt_after, earlier.interrupt_after),
        ];
        kept.into_iter().filter(|(given, _)| given.is_null()).for_each(|(given, earlier)| *given = earlier);
        self
    }
}
