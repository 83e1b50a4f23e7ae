//! What a model takes, and how an agent's settings are fitted to that.

/// `None` means unknown. What the app sets comes first, and the model's family fills in the rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Abilities {
    /// In tokens.
    pub context_window: Option<u32>,
    pub max_output_tokens: Option<u32>,
    pub output_limit_field: Option<OutputLimitField>,
    /// Empty if it takes no `reasoning` at all.
    pub efforts: Option<Vec<Effort>>,
    /// Whether it reasons when it is given no effort.
    pub reasons_unasked: Option<bool>,
    pub thinking: Option<Thinking>,
    /// Whether it refuses its earlier thinking once the prompt or the tools have changed, unless told to drop it.
    pub binds_thinking: Option<bool>,
    /// Whether it holds a call's arguments back until each is whole, unless told to stream them.
    pub eager_tool_input: Option<bool>,
    pub temperature: Option<Temperature>,
    pub max_temperature: Option<f64>,
    pub structured_output: Option<StructuredOutput>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputLimitField {
    MaxTokens,
    MaxCompletionTokens,
}

/// How Anthropic's and Gemini's APIs are told how hard to think. Most models take only one of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thinking {
    /// By the name of an effort.
    Adaptive,
    /// By a number of tokens.
    Budget,
}

/// When a model takes a temperature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temperature {
    Always,
    WithoutReasoning,
    Never,
}

/// When a model is given an answer's schema in its API's own mode, besides the prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructuredOutput {
    Always,
    /// It refuses a request with both a schema and tools, or then calls no tool.
    WithoutTools,
    /// It takes no schema, but can be asked for a JSON object where there are no tools.
    JsonObject,
    Never,
}

/// An agent's wishes for each model call. What is unset is not sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u32>,
    pub reasoning: Option<Effort>,
}

/// How hard a model should think.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Abilities {
    /// The nearest to `wish` that the model takes.
    pub fn fit(&self, wish: Sampling) -> Sampling {
        let reasoning = match (wish.reasoning, &self.efforts) {
            (Some(wanted), Some(efforts)) => wanted.nearest_of(efforts),
            (wanted, _) => wanted,
        };
        let reasons = reasoning.map_or(self.reasons_unasked == Some(true), |effort| effort != Effort::None);
        let takes_temperature = match self.temperature {
            None | Some(Temperature::Always) => true,
            Some(Temperature::WithoutReasoning) => !reasons,
            Some(Temperature::Never) => false,
        };
        let (hottest, longest) = (self.max_temperature.unwrap_or(f64::MAX), self.max_output_tokens.unwrap_or(u32::MAX));
        Sampling {
            temperature: wish.temperature.filter(|_| takes_temperature).map(|wanted| wanted.min(hottest)),
            max_output_tokens: wish.max_output_tokens.map(|wanted| wanted.min(longest)),
            reasoning,
        }
    }

    /// These, with `known` for what they leave open.
    pub(crate) fn or(self, known: Self) -> Self {
        Self {
            context_window: self.context_window.or(known.context_window),
            max_output_tokens: self.max_output_tokens.or(known.max_output_tokens),
            output_limit_field: self.output_limit_field.or(known.output_limit_field),
            efforts: self.efforts.or(known.efforts),
            reasons_unasked: self.reasons_unasked.or(known.reasons_unasked),
            thinking: self.thinking.or(known.thinking),
            binds_thinking: self.binds_thinking.or(known.binds_thinking),
            eager_tool_input: self.eager_tool_input.or(known.eager_tool_input),
            temperature: self.temperature.or(known.temperature),
            max_temperature: self.max_temperature.or(known.max_temperature),
            structured_output: self.structured_output.or(known.structured_output),
        }
    }
}

impl StructuredOutput {
    pub(crate) const NAMES: [(&str, Self); 4] = [
        ("always", Self::Always),
        ("without_tools", Self::WithoutTools),
        ("json_object", Self::JsonObject),
        ("never", Self::Never),
    ];
}

impl Effort {
    /// In the order of the variants, as users and most APIs write them.
    pub(crate) const NAMES: [(&str, Self); 7] = [
        ("none", Self::None),
        ("minimal", Self::Minimal),
        ("low", Self::Low),
        ("medium", Self::Medium),
        ("high", Self::High),
        ("xhigh", Self::XHigh),
        ("max", Self::Max),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Of two that are equally near, the higher, so that a wish for some reasoning does not become none.
    fn nearest_of(self, efforts: &[Self]) -> Option<Self> {
        efforts.iter().copied().min_by_key(|effort| ((*effort as u8).abs_diff(self as u8), std::cmp::Reverse(*effort)))
    }
}
