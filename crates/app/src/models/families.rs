//! What the well-known families of models take. This is the only place that knows models by name.

use super::{
    Abilities,
    Effort::{self, High, Low, Max, Medium, Minimal, XHigh},
    OutputLimitField, StructuredOutput, Temperature, Thinking,
};

const OFF: Effort = Effort::None;
const CLAUDE: &str = "claude";

/// These refuse a schema beside tools, or hold the whole reply to the schema, which leaves no way to call a tool.
const SCHEMA_OR_TOOLS_PROVIDERS: &[&str] = &["groq", "mistral", "ollama"];
/// Models with open weights mostly run on servers that do the same, such as vLLM and llama.cpp.
const OPEN_WEIGHTS: &[&str] = &[
    "llama",
    "qwen",
    "gemma",
    "mistral",
    "mixtral",
    "ministral",
    "devstral",
    "deepseek",
    "glm",
    "kimi",
    "minimax",
    "phi",
    "granite",
    "nemotron",
    "smollm",
    "oss",
    "gguf",
];

type Version = (u32, u32);

/// The models of one maker whose names begin alike, such as `gpt`.
struct Family {
    name: &'static str,
    /// Where the weights are open, what a model takes depends on who serves it, and only these providers are known.
    providers: &'static [&'static str],
    /// Oldest first. Each changes what those before it say. A model gets all up to its own version, so one that is
    /// newer than the last, or has no version in its name, is treated like the newest.
    releases: &'static [Release],
}

/// The version from which it holds, the variants for which it holds if not for all, and what it changes.
type Release = (Version, &'static [&'static str], fn(&mut Abilities));

const FAMILIES: &[Family] = &[
    Family { name: "oss", providers: &["groq", "bedrock"], releases: GPT_OSS },
    Family { name: "gpt", providers: &[], releases: GPT },
    Family { name: "o", providers: &["openai", "azure"], releases: O_SERIES },
    Family { name: CLAUDE, providers: &[], releases: CLAUDES },
    Family { name: "gemini", providers: &[], releases: GEMINI },
    Family { name: "grok", providers: &["xai"], releases: GROK },
    Family { name: "mistral", providers: &["mistral"], releases: MISTRAL },
    Family { name: "deepseek", providers: &["deepseek"], releases: DEEPSEEK },
];

const GPT: &[Release] = &[
    ((4, 0), &[], |it| _ = it.efforts(&[])),
    ((4, 0), &["o", "turbo"], |it| _ = it.sizes(128_000, 16_384)),
    ((4, 1), &[], |it| _ = it.sizes(1_047_576, 32_768)),
    ((5, 0), &[], |it| _ = it.reasons_like_gpt().sizes(272_000, 128_000).efforts(&[Minimal, Low, Medium, High])),
    ((5, 1), &[], |it| _ = it.efforts(&[OFF, Low, Medium, High]).reasons_unasked(false)),
    ((5, 2), &[], |it| _ = it.efforts(&[OFF, Low, Medium, High, XHigh])),
    ((5, 4), &[], |it| _ = it.sizes(922_000, 128_000)),
    ((5, 4), &["mini", "nano"], |it| _ = it.sizes(272_000, 128_000)),
    ((5, 5), &[], |it| _ = it.reasons_unasked(true)),
    ((5, 6), &[], |it| _ = it.efforts(&[OFF, Low, Medium, High, XHigh, Max])),
    ((5, 6), &["cyber"], |it| _ = it.sizes(272_000, 128_000)),
    ((6, 0), &[], |it| _ = it.efforts(&[Low, Medium, High, XHigh, Max])),
    ((6, 0), &["luna", "terra"], |it| _ = it.efforts(&[OFF, Low, Medium, High, XHigh, Max])),
    ((5, 0), &["pro"], |it| _ = it.efforts(&[High]).reasons_unasked(true)),
    ((5, 2), &["pro"], |it| _ = it.efforts(&[Medium, High, XHigh])),
    ((5, 0), &["codex"], |it| _ = it.efforts(&[Low, Medium, High]).reasons_unasked(true)),
    ((5, 2), &["codex"], |it| _ = it.efforts(&[Low, Medium, High, XHigh])),
    ((5, 0), &["chat"], |it| _ = it.sizes(128_000, 16_384).efforts(&[Medium]).reasons_unasked(true)),
];

const GPT_OSS: &[Release] = &[((0, 0), &[], |it| _ = it.sizes(131_072, 65_536).efforts(&[Low, Medium, High]))];

const O_SERIES: &[Release] =
    &[((1, 0), &[], |it| _ = it.reasons_like_gpt().sizes(200_000, 100_000).efforts(&[Low, Medium, High]))];

const CLAUDES: &[Release] = &[
    ((3, 0), &[], |it| {
        (it.thinking, it.temperature) = (Some(Thinking::Budget), Some(Temperature::WithoutReasoning));
        (it.context_window, it.max_temperature, it.eager_tool_input) = (Some(200_000), Some(1.0), Some(true));
        it.structured_output = Some(StructuredOutput::Never);
    }),
    ((4, 5), &[], |it| it.sizes(200_000, 64_000).structured_output = Some(StructuredOutput::Always)),
    ((4, 6), &[], |it| {
        it.sizes(1_000_000, 128_000).efforts(&[OFF, Low, Medium, High, Max]).thinking = Some(Thinking::Adaptive);
    }),
    ((4, 7), &[], |it| it.efforts(&[OFF, Low, Medium, High, XHigh, Max]).temperature = Some(Temperature::Never)),
    ((5, 0), &[], |it| _ = it.reasons_unasked(true)),
    ((5, 0), &["fable", "mythos"], |it| _ = it.efforts(&[Low, Medium, High, XHigh, Max])),
    ((5, 1), &[], |it| it.efforts(&[Low, Medium, High, XHigh, Max]).binds_thinking = Some(true)),
    ((5, 5), &["haiku"], |it| _ = it.efforts(&[OFF, Low, Medium, High, XHigh, Max])),
];

const GEMINI: &[Release] = &[
    ((2, 0), &[], |it| it.sizes(1_048_576, 65_536).thinking = Some(Thinking::Budget)),
    ((2, 0), &[], |it| it.structured_output = Some(StructuredOutput::WithoutTools)),
    ((2, 0), &["pro"], |it| _ = it.efforts(&[Minimal, Low, Medium, High])),
    ((3, 0), &[], |it| it.efforts(&[Low, Medium, High]).thinking = Some(Thinking::Adaptive)),
    ((3, 0), &[], |it| it.structured_output = Some(StructuredOutput::Always)),
];

const GROK: &[Release] = &[
    ((4, 3), &[], |it| it.efforts(&[OFF, Low, Medium, High]).context_window = Some(1_000_000)),
    ((4, 5), &[], |it| it.efforts(&[Low, Medium, High]).context_window = Some(500_000)),
    ((4, 20), &["20"], |it| it.efforts(&[]).context_window = Some(1_000_000)),
];

const MISTRAL: &[Release] = &[
    ((0, 0), &["small", "medium", "large"], |it| it.context_window = Some(262_144)),
    ((0, 0), &["small", "medium"], |it| _ = it.efforts(&[OFF, High])),
];

const DEEPSEEK: &[Release] = &[
    ((0, 0), &[], |it| it.structured_output = Some(StructuredOutput::JsonObject)),
    ((4, 0), &["v", "flash"], |it| it.context_window = Some(1_000_000)),
];

/// A model's name as its runs of letters and of digits, without a router's prefix.
pub(crate) struct Name(Vec<String>);

impl Name {
    pub(crate) fn new(model: &str) -> Self {
        let letters = Vec::from_iter(model.rsplit('/').next().unwrap_or(model).to_lowercase().chars());
        let runs = letters.chunk_by(|a, b| (a.is_alphabetic(), a.is_numeric()) == (b.is_alphabetic(), b.is_numeric()));
        Self(runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect())
    }

    /// `None` if nothing is known of this model at this provider.
    pub(crate) fn abilities(&self, provider: &str) -> Option<Abilities> {
        let is_served = |it: &&Family| it.providers.contains(&provider) || it.providers.is_empty() && !self.has_size();
        let family = self.family().filter(is_served)?;
        let (version, mut abilities) = (self.version(), Abilities::default());
        for (since, variants, change) in family.releases {
            if version >= *since
                && (variants.is_empty() || variants.iter().any(|it| self.0.iter().any(|word| word == it)))
            {
                change(&mut abilities);
            }
        }
        Some(abilities)
    }

    /// What the server that runs this model is known or likely to allow, for a model whose family does not say.
    pub(crate) fn structured_output(&self, provider: &str) -> Option<StructuredOutput> {
        let is_open = self.has_size() || self.0.iter().any(|word| OPEN_WEIGHTS.contains(&word.as_str()));
        (is_open || SCHEMA_OR_TOOLS_PROVIDERS.contains(&provider)).then_some(StructuredOutput::WithoutTools)
    }

    pub(crate) fn is_known(&self) -> bool {
        self.family().is_some()
    }

    pub(crate) fn is_claude(&self) -> bool {
        self.family().is_some_and(|family| family.name == CLAUDE)
    }

    /// A family's name comes before the version. Further on, it only says what the model was trained to imitate.
    fn family(&self) -> Option<&'static Family> {
        let leading = || self.0.iter().take_while(|word| !word.starts_with(char::is_numeric));
        FAMILIES.iter().find(|family| leading().any(|word| word == family.name))
    }

    /// Only a model with open weights says how large it is, as `gpt-neox-20b` does.
    fn has_size(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].starts_with(char::is_numeric) && pair[1] == "b")
    }

    /// A longer number is a date or a size.
    fn version(&self) -> Version {
        let short = |word: &String| word.parse().ok().filter(|_| word.len() <= 2);
        let mut numbers = self.0.iter().skip_while(|word| !word.starts_with(char::is_numeric)).map(short);
        match numbers.next().flatten() {
            // Azure's names have no dot: `gpt-35-turbo`.
            Some(both @ 30..) => (both / 10, both % 10),
            Some(major) => (major, numbers.next().flatten().unwrap_or(0)),
            None => (u32::MAX, 0),
        }
    }
}

impl Abilities {
    fn sizes(&mut self, input: u32, output: u32) -> &mut Self {
        (self.context_window, self.max_output_tokens) = (Some(input), Some(output));
        self
    }

    fn efforts(&mut self, efforts: &[Effort]) -> &mut Self {
        self.efforts = Some(efforts.into());
        self
    }

    fn reasons_unasked(&mut self, it_does: bool) -> &mut Self {
        self.reasons_unasked = Some(it_does);
        self
    }

    fn reasons_like_gpt(&mut self) -> &mut Self {
        self.output_limit_field = Some(OutputLimitField::MaxCompletionTokens);
        self.temperature = Some(Temperature::WithoutReasoning);
        self.reasons_unasked(true)
    }
}
