//! What each family of models takes.

use everthread_app::{Effort, Model, OutputLimitField, Sampling};

use crate::fixture::Fixture;

const KEYS: &str = "[providers.openai]\napi_key = 'k'\n[providers.anthropic]\napi_key = 'k'\n\
                    [providers.google]\napi_key = 'k'\n[providers.openrouter]\napi_key = 'k'\n";

fn model(toml: &str, name: &str) -> Model {
    Fixture::new().toml(&format!("{KEYS}{toml}")).front(&format!("model: {name}")).agent().models[0].clone()
}

/// What the model gets of this effort and a temperature of 1.5.
fn fitted(model: &Model, reasoning: Option<Effort>) -> (Option<Effort>, Option<f64>) {
    let sent = model.profile.abilities.fit(Sampling { temperature: Some(1.5), max_output_tokens: None, reasoning });
    (sent.reasoning, sent.temperature)
}

#[test]
fn a_setting_that_a_model_lacks_becomes_the_nearest_or_is_left_out() {
    use Effort::{High, Low, Max, Minimal, XHigh};
    let off = Some(Effort::None);
    for (name, wish, sent) in [
        ("openai/gpt-4.1-mini", Some(High), (None, Some(1.5))),
        ("openai/gpt-5-2025-08-07", off, (Some(Minimal), None)),
        ("openai/gpt-5.4", None, (None, Some(1.5))),
        ("openai/gpt-5.4", off, (off, Some(1.5))),
        ("openai/gpt-5.4", Some(Minimal), (Some(Low), None)),
        ("openai/gpt-5.4", Some(Max), (Some(XHigh), None)),
        ("openai/gpt-5.5", None, (None, None)),
        ("openai/gpt-5.1-codex", off, (Some(Low), None)),
        ("openai/gpt-5-pro", Some(Low), (Some(High), None)),
        ("openai/gpt-41-mini", Some(High), (None, Some(1.5))),
        ("ollama/gpt-neox-20b", None, (None, Some(1.5))),
        ("openai/o3", off, (Some(Low), None)),
        ("anthropic/claude-sonnet-4-6", None, (None, Some(1.0))),
        ("anthropic/claude-sonnet-4-6", Some(XHigh), (Some(Max), None)),
        ("openrouter/anthropic/claude-opus-4.7", None, (None, None)),
        ("google/gemini-2.5-pro", off, (Some(Minimal), Some(1.5))),
        ("google/gemini-3-flash", off, (Some(Low), Some(1.5))),
        ("ollama/qwen3-claude-4.7-distill", Some(Max), (Some(Max), Some(1.5))),
    ] {
        assert_eq!(fitted(&model("", name), wish), sent, "{name} with {wish:?}");
    }
}

#[test]
fn a_schema_goes_beside_tools_unless_that_is_known_to_stop_them() {
    use everthread_app::StructuredOutput::{Always, JsonObject, Never, WithoutTools};
    let toml = "[providers.groq]\napi_key = 'k'\n[providers.deepseek]\napi_key = 'k'\n\
                [providers.ollama.models.tuned]\nstructured_output = 'always'\n";
    for (name, mode) in [
        ("openai/gpt-5.4", None),
        ("anthropic/claude-sonnet-4-6", Some(Always)),
        ("anthropic/claude-opus-4-1", Some(Never)),
        ("google/gemini-2.5-pro", Some(WithoutTools)),
        ("google/gemini-3-flash", Some(Always)),
        ("groq/openai/gpt-oss-120b", Some(WithoutTools)),
        ("deepseek/deepseek-v4-pro", Some(JsonObject)),
        ("openrouter/qwen/qwen3-max", Some(WithoutTools)),
        ("openai/unheard-of-7b", Some(WithoutTools)),
        ("ollama/mine", Some(WithoutTools)),
        ("ollama/tuned", Some(Always)),
    ] {
        assert_eq!(model(toml, name).profile.abilities.structured_output, mode, "{name}");
    }
}

#[test]
fn a_newer_model_is_treated_like_the_newest_known() {
    for (newer, newest) in [
        ("openai/gpt-9.2", "openai/gpt-6"),
        ("anthropic/claude-opus-7-20300101", "anthropic/claude-opus-5-5"),
        ("google/gemini-flash-latest", "google/gemini-3-flash"),
    ] {
        let known = model("", newest).profile.abilities;
        assert!(known.context_window.is_some() && known.efforts.is_some(), "{newest}");
        assert_eq!(model("", newer).profile.abilities, known, "{newer}");
    }
}

#[test]
fn the_app_overrides_what_is_known_or_names_the_family() {
    let toml = "[providers.openai.models.'gpt-5.4']\nefforts = ['high']\ntakes_temperature = 'always'\n\
                [providers.ollama.models.prod]\nfamily = 'gpt-5.4-mini'\nmax_output_tokens = 9";
    assert_eq!(fitted(&model(toml, "openai/gpt-5.4"), Some(Effort::Low)), (Some(Effort::High), Some(1.5)));
    let known = model(toml, "ollama/prod").profile.abilities;
    assert_eq!(
        (known.context_window, known.max_output_tokens, known.output_limit_field),
        (Some(272_000), Some(9), Some(OutputLimitField::MaxCompletionTokens))
    );
}

#[test]
fn each_change_is_one_warning_at_its_line() {
    let front = "model: [openai/gpt-5.4, ollama/m]\ntemperature: 0.2\nreasoning: minimal\nmax_output_tokens: 200000";
    let (_, problems) = Fixture::new().toml(KEYS).front(front).reports(&[
        ("agent.md:3", "`openai/gpt-5.4` does not take this `temperature`, so it is left out"),
        ("agent.md:4", "so it gets `low`"),
        ("agent.md:5", "so it gets `128000`"),
    ]);
    assert!(problems.iter().all(|problem| !problem.is_error()));
}
