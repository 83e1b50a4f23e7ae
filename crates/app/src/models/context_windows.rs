//! The context windows of the predefined providers' well-known models.

/// A provider, how its models' names start, and the most tokens of input that they take. The longest start counts.
const WINDOWS: &[(&str, &[&str], u32)] = &[
    ("anthropic", &["claude-"], 200_000),
    ("anthropic", &["claude-sonnet-4-6", "claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8"], 1_000_000),
    ("anthropic", &["claude-haiku-5", "claude-sonnet-5", "claude-opus-5", "claude-fable-5"], 1_000_000),
    ("openai", &["gpt-4o", "gpt-4-turbo"], 128_000),
    ("openai", &["gpt-5-chat", "gpt-5.1-chat", "gpt-5.2-chat", "gpt-5.3-chat"], 128_000),
    ("openai", &["o1", "o3", "o4"], 200_000),
    ("openai", &["gpt-5", "gpt-5.4-mini", "gpt-5.4-nano", "gpt-5.6-cyber"], 272_000),
    ("openai", &["gpt-5.4", "gpt-5.5", "gpt-5.6", "gpt-6"], 922_000),
    ("openai", &["gpt-4.1"], 1_047_576),
    ("google", &["gemini-2.5-flash", "gemini-2.5-pro", "gemini-3", "gemini-flash-", "gemini-pro-latest"], 1_048_576),
    ("groq", &["openai/gpt-oss-"], 131_072),
    ("mistral", &["mistral-small-latest", "mistral-medium-latest", "mistral-large-3"], 262_144),
    ("deepseek", &["deepseek-v4"], 1_000_000),
    ("xai", &["grok-4.5", "grok-4.6", "grok-4.7"], 500_000),
    ("xai", &["grok-4.20", "grok-4.3"], 1_000_000),
];

pub(crate) fn known(provider: &str, model: &str) -> Option<u32> {
    let rows = WINDOWS.iter().filter(|(name, ..)| *name == provider);
    let starts = rows.flat_map(|(_, starts, tokens)| starts.iter().map(move |start| (start, *tokens)));
    starts.filter(|(start, _)| model.starts_with(*start)).max_by_key(|(start, _)| start.len()).map(|(_, tokens)| tokens)
}
