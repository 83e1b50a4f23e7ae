use std::time::Duration;

use everthread_app::{
    Abilities, Api, Model, OutputLimitField, Profile, Provider, ReplayReasoning, Scene, ScriptStep, Secret,
    StructuredOutput, Thinking, Timeouts,
};
use serde_json::json;

use crate::fixture::{Fixture, model_names};

#[track_caller]
fn model(fixture: Fixture, name: &str) -> Model {
    fixture.front(&format!("model: {name}")).agent().models[0].clone()
}

fn scenes(model: &Model) -> &[Scene] {
    let Api::Scripted(script) = &model.provider.api else { panic!("{model} is not scripted") };
    &script.scenes
}

#[test]
fn a_table_defines_a_provider_and_the_profiles_of_its_models() {
    let toml = r#"
        model = ["local/org/big.1", "local/small"]
        [providers.local]
        api = "openai-chat"
        base_url = "http://127.0.0.1:8080/v1/"
        api_key = "${KEY}"
        headers = { X-Team = "blue" }
        attempts = 5
        connect_timeout = "1s"
        first_token_timeout = "2s"
        idle_timeout = "3s"
        total_timeout = "4s"
        output_limit_field = "max_completion_tokens"
        replay_reasoning = "always"
        short_call_ids = true
        assistant_after_tools = true
        omit_stream_options = true
        omit_cache_control = true
        thinking = "budget"
        extra_body = { top_k = 4, stop = ["x"] }
        [providers.local.models."org/big.1"]
        context_window = 9000
        short_call_ids = false
        extra_body.top_k = 0.5
    "#;
    let agent = Fixture::new().toml(toml).env("KEY", "key\n").agent();
    let [connect, first_token, idle, total] = [1, 2, 3, 4].map(Duration::from_secs);
    let provider = Provider {
        name: "local".into(),
        api: Api::OpenAiChat,
        base_url: "http://127.0.0.1:8080/v1".into(),
        api_key: Some(Secret::new("key")),
        api_key_command: Vec::new(),
        cloud: None,
        headers: [("X-Team".into(), Secret::new("blue"))].into(),
        timeouts: Timeouts { connect, first_token, idle, total },
        attempts: 5,
    };
    let body = |top_k| json!({"top_k": top_k, "stop": ["x"]}).as_object().unwrap().clone();
    let abilities = |context_window| Abilities {
        output_limit_field: Some(OutputLimitField::MaxCompletionTokens),
        thinking: Some(Thinking::Budget),
        context_window,
        ..Abilities::default()
    };
    let small = Profile {
        replay_reasoning: ReplayReasoning::Always,
        short_call_ids: true,
        assistant_after_tools: true,
        omit_stream_options: true,
        omit_cache_control: true,
        family: None,
        price: None,
        abilities: abilities(None),
        extra_body: body(json!(4)),
    };
    let big = Profile {
        abilities: abilities(Some(9000)),
        short_call_ids: false,
        extra_body: body(json!(0.5)),
        ..small.clone()
    };
    let model = |name: &str, profile| Model { provider: provider.clone().into(), name: name.into(), profile };
    assert_eq!(agent.models, [model("org/big.1", big), model("small", small)]);
}

#[test]
fn with_no_model_a_key_picks_its_provider() {
    for (variable, name, url) in [
        ("OPENAI_API_KEY", "openai", "https://api.openai.com/v1"),
        ("ANTHROPIC_API_KEY", "anthropic", "https://api.anthropic.com/v1"),
        ("GEMINI_API_KEY", "google", "https://generativelanguage.googleapis.com/v1beta"),
        ("GOOGLE_API_KEY", "google", "https://generativelanguage.googleapis.com/v1beta"),
        ("OPENROUTER_API_KEY", "openrouter", "https://openrouter.ai/api/v1"),
        ("GROQ_API_KEY", "groq", "https://api.groq.com/openai/v1"),
        ("MISTRAL_API_KEY", "mistral", "https://api.mistral.ai/v1"),
        ("DEEPSEEK_API_KEY", "deepseek", "https://api.deepseek.com"),
        ("XAI_API_KEY", "xai", "https://api.x.ai/v1"),
    ] {
        // A blank key is no key, and the last provider loses to any other.
        let agent = Fixture::new().env("OPENAI_API_KEY", " ").env("XAI_API_KEY", "other").env(variable, "key").agent();
        let provider = &agent.models[0].provider;
        assert_eq!((&*provider.name, &*provider.base_url, provider.attempts), (name, url, 3));
        assert_eq!(provider.api_key, Some(Secret::new("key")));
    }
}

#[test]
fn a_predefined_provider_has_its_own_rules_and_is_overridden_key_by_key() {
    let profile = |name: &str| {
        model(Fixture::new().env(&format!("{}_API_KEY", name.to_uppercase()), "key"), &format!("{name}/m")).profile
    };
    assert_eq!(profile("openai").abilities.output_limit_field, Some(OutputLimitField::MaxCompletionTokens));
    assert_eq!(profile("deepseek").replay_reasoning, ReplayReasoning::Always);
    assert_eq!(model(Fixture::new().env("ANTHROPIC_API_KEY", "key"), "anthropic/m").provider.api, Api::Anthropic);
    assert_eq!(profile("groq").replay_reasoning, ReplayReasoning::Never);

    let mistral =
        model(Fixture::new().toml("[providers.mistral]\napi_key = 'key'\nomit_stream_options = false"), "mistral/m");
    let abilities = Abilities { structured_output: Some(StructuredOutput::WithoutTools), ..Abilities::default() };
    assert_eq!(
        mistral.profile,
        Profile { short_call_ids: true, assistant_after_tools: true, abilities, ..Profile::default() }
    );
    assert_eq!(mistral.provider.base_url, "https://api.mistral.ai/v1");
}

#[test]
fn a_well_known_model_has_its_window_unless_the_app_sets_another() {
    let toml =
        "[providers.openai]\napi_key = 'key'\nmodels.o3.context_window = 9000\n[providers.anthropic]\napi_key = 'key'";
    for (name, window) in [
        ("anthropic/claude-haiku-4-5", Some(200_000)),
        ("anthropic/claude-sonnet-4-6", Some(1_000_000)),
        ("openai/gpt-5.4-mini", Some(272_000)),
        ("openai/o3", Some(9_000)),
        ("openai/unheard-of", None),
        ("ollama/o3", None),
    ] {
        assert_eq!(model(Fixture::new().toml(toml), name).profile.abilities.context_window, window, "{name}");
    }
}

#[test]
fn a_base_url_variable_is_read_in_its_loose_forms() {
    for (name, variable, value, url) in [
        ("openai", "OPENAI_BASE_URL", "http://localhost:1/x/", "http://localhost:1/x"),
        ("openai", "OPENAI_BASE_URL", "http://localhost:1/v1/chat/completions", "http://localhost:1/v1"),
        ("anthropic", "ANTHROPIC_BASE_URL", "http://localhost:1", "http://localhost:1/v1"),
        ("anthropic", "ANTHROPIC_BASE_URL", "http://localhost:1/v1", "http://localhost:1/v1"),
        ("anthropic", "ANTHROPIC_BASE_URL", "http://localhost:1/v1/messages", "http://localhost:1/v1"),
        ("groq", "GROQ_BASE_URL", "http://localhost:1/openai", "http://localhost:1/openai/v1"),
        ("ollama", "OLLAMA_HOST", "", "http://127.0.0.1:11434/v1"),
        ("ollama", "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("ollama", "OLLAMA_HOST", ":9000", "http://127.0.0.1:9000/v1"),
        ("ollama", "OLLAMA_HOST", "box/llm", "http://box:11434/llm/v1"),
        ("ollama", "OLLAMA_HOST", "https://box/", "https://box/v1"),
        ("ollama", "OLLAMA_HOST", "http://box:1/v1", "http://box:1/v1"),
        ("ollama", "OLLAMA_HOST", "::1", "http://[::1]:11434/v1"),
        ("ollama", "OLLAMA_HOST", "[::]:2", "http://[::1]:2/v1"),
    ] {
        let fixture = Fixture::new().env(variable, value).env(&format!("{}_API_KEY", name.to_uppercase()), "key");
        assert_eq!(model(fixture, &format!("{name}/m:7b")).provider.base_url, url, "{value}");
    }
}

#[test]
fn a_predefined_provider_speaks_its_own_api_unless_its_address_or_the_app_says_otherwise() {
    let google_chat = "https://generativelanguage.googleapis.com/v1beta/openai";
    for (name, variable, table, api, url) in [
        ("openai", "", "", Api::OpenAiResponses, "https://api.openai.com/v1"),
        ("openai", "", "api = 'openai-chat'", Api::OpenAiChat, "https://api.openai.com/v1"),
        ("openai", "http://box/v1", "", Api::OpenAiChat, "http://box/v1"),
        ("openai", "", "base_url = 'http://box/v1'", Api::OpenAiChat, "http://box/v1"),
        ("openai", "http://box/v1/responses", "api = 'openai-responses'", Api::OpenAiResponses, "http://box/v1"),
        ("google", "http://box", "", Api::Gemini, "http://box"),
        ("google", google_chat, "", Api::OpenAiChat, google_chat),
        ("google", "", "base_url = 'http://box/v1beta/openai/'", Api::OpenAiChat, "http://box/v1beta/openai"),
        ("google", "", "api = 'openai-chat'", Api::OpenAiChat, google_chat),
    ] {
        let fixture = Fixture::new().env("OPENAI_BASE_URL", variable).env("GOOGLE_GEMINI_BASE_URL", variable);
        let fixture = fixture.toml(&format!("[providers.{name}]\napi_key = 'key'\n{table}"));
        let provider = model(fixture, &format!("{name}/m")).provider;
        assert_eq!((&provider.api, &*provider.base_url), (&api, url), "{variable} {table}");
    }
}

#[test]
fn a_bad_variable_matters_only_where_its_provider_is_used() {
    let fixture = Fixture::new().env("GROQ_BASE_URL", "nonsense");
    fixture.app();
    let fixture = fixture.env("GROQ_API_KEY", "key");
    fixture.reports(&[("agent.md", "`GROQ_BASE_URL`")]);
    fixture.env("GROQ_API_KEY", "k\u{200b}ey").front("model: groq/m").reports(&[("agent.md:2", "`GROQ_API_KEY`")]);
}

#[test]
fn a_missing_key_is_an_error_unless_another_model_can_stand_in() {
    let missing = "error: the provider `openai` has no key: `OPENAI_API_KEY` is not set";
    let (app, _) = Fixture::new().toml("model = 'openai/m'").reports(&[("toml:1", missing)]);
    assert!(!app.agents[0].models.is_empty());

    let (app, problems) =
        Fixture::new().front("model:\n- xai/m\n- ollama/m").reports(&[("agent.md:3", "`XAI_API_KEY`")]);
    assert!(!problems[0].is_error());
    assert_eq!(model_names(&app.agents[0]), ["ollama/m"]);
}

#[test]
fn a_badly_named_model_gets_a_suggestion() {
    Fixture::new().front("model:\n- claude-x\n- antropic/x\n- mine/x\n- ollama/\n- ollama/a, ollama/b").reports(&[
        ("agent.md:3", "did you mean `anthropic/claude-x`?"),
        ("agent.md:4", "did you mean `anthropic`?"),
        ("agent.md:5", "define it in everthread.toml"),
        ("agent.md:6", "`provider/model`"),
        ("agent.md:7", "as a list"),
    ]);
}

#[test]
fn a_mistake_in_a_provider_is_not_repeated_where_it_is_used() {
    for (name, toml, place, words) in [
        ("local", "[providers.local]", "toml:1", "`base_url` is missing"),
        ("local", "[providers.local]\nbase_ulr = 'http://x'", "toml:2", "did you mean `base_url`?"),
        ("local", "[providers.local]\nbase_url = 'localhost:80'", "toml:2", "`http://`"),
        ("local", "[providers.local]\nbase_url = http://x", "toml:2", "in quotes"),
        ("local", "[providers.local]\napi = 'scriptd'", "toml:2", "did you mean `scripted`?"),
        ("local", "[provider.local]\nbase_url = 'http://x'", "toml:1", "did you mean `providers`?"),
        ("local", "[providers.local\nbase_url = 'http://x'", "toml:1", "unclosed table"),
        ("openai", "[providers.openai]\napi_key = '${NOPE}'", "toml:2", "`NOPE` is not set"),
        ("openai", "[providers.openai]\nkey = 'x'", "toml:2", "did you mean `api_key`?"),
        ("azure", "[providers.azure]\napi_key_command = 'az login'", "toml:2", "a list of words"),
        ("openai", "[providers.openai]\napi_key = 'k'\napi_key_command = ['k']", "toml:2", "exclude each other"),
        ("ollama", "[providers.ollama]\nfamily = 'mine-1'", "toml:2", "a known family"),
        ("ollama", "[providers.ollama]\nscript = 'x'", "toml:2", "only a scripted provider"),
        ("scripted", "[providers.scripted]\nscript = 'x'", "toml:2", "no such file"),
    ] {
        Fixture::new().toml(toml).front(&format!("model: {name}/m")).reports(&[(place, words)]);
    }
}

#[test]
fn the_scripted_provider_reads_its_fixture() {
    let yaml = "
- when: order
  steps:
    - think: Hm
      call: {find: {id: 007, n: 2, s: '2', all: true, none: ~, tags: [a]}}
    - call:
        - ping:
        - ping: {}
- steps:
    - say: 42
";
    let arguments = json!({"id": "007", "n": 2, "s": "2", "all": true, "none": null, "tags": ["a"]});
    let calls = vec![("find".into(), arguments.as_object().unwrap().clone())];
    let first = ScriptStep { think: Some("Hm".into()), say: None, calls };
    let second = ScriptStep { calls: vec![("ping".into(), Default::default()); 2], ..ScriptStep::default() };
    let expected = [
        Scene { when: Some("order".into()), steps: vec![first, second] },
        Scene { when: None, steps: vec![ScriptStep { say: Some("42".into()), ..ScriptStep::default() }] },
    ];
    let with_tools = || Fixture::new().touch(&["agents/chat/tools/find.py", "agents/chat/tools/ping.py"]);
    assert_eq!(scenes(&with_tools().file("scripted.yaml", yaml).agent().models[0]), expected);
    let named = with_tools().file("t/s.yaml", yaml).toml("[providers.fake]\napi = 'scripted'\nscript = 't/s.yaml'");
    assert_eq!(scenes(&model(named, "fake/m")), expected);
}

#[test]
fn every_mistake_in_a_fixture_is_reported() {
    let yaml = "- when: a\n- step: []\n- steps: [{sya: x}]\n- steps: [{}]\n- steps: []\n- steps: [{call: ping}]\n";
    Fixture::new().file("scripted.yaml", yaml).reports(&[
        ("scripted.yaml:1", "`steps` is missing"),
        ("scripted.yaml:2", "did you mean `steps`?"),
        ("scripted.yaml:3", "did you mean `say`?"),
        ("scripted.yaml:4", "does nothing"),
        ("scripted.yaml:6", "`call` must be keys with values"),
    ]);
}
