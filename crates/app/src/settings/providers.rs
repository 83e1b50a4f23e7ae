//! Reads the `[providers.NAME]` tables.

use std::{collections::BTreeMap, sync::Arc};

use super::{budgets, command, script};
use crate::files::{Field, Table};
use crate::models::{
    Abilities, Api, Cloud, Effort, Name, Offer, OutputLimitField, Profile, Providers, ReplayReasoning, Status,
    StructuredOutput, TOKENS, Temperature, Thinking, request,
};
use crate::secret::Secret;

#[derive(Clone, Copy)]
enum Format {
    Anthropic,
    OpenAiChat,
    OpenAiResponses,
    Gemini,
    Scripted,
}

const FORMATS: [(&str, Format); 5] = [
    ("openai-chat", Format::OpenAiChat),
    ("openai-responses", Format::OpenAiResponses),
    ("anthropic", Format::Anthropic),
    ("gemini", Format::Gemini),
    ("scripted", Format::Scripted),
];
const OUTPUT_LIMIT_FIELDS: [(&str, OutputLimitField); 2] =
    [("max_tokens", OutputLimitField::MaxTokens), ("max_completion_tokens", OutputLimitField::MaxCompletionTokens)];
const REPLAYS: [(&str, ReplayReasoning); 2] = [("never", ReplayReasoning::Never), ("always", ReplayReasoning::Always)];
const THINKING: [(&str, Thinking); 2] = [("adaptive", Thinking::Adaptive), ("budget", Thinking::Budget)];
const TEMPERATURES: [(&str, Temperature); 3] = [
    ("always", Temperature::Always),
    ("without_reasoning", Temperature::WithoutReasoning),
    ("never", Temperature::Never),
];

/// Adds each table to `providers`. A table named like a predefined provider changes only the keys that it sets.
pub(super) fn read(field: Field<'_>, providers: &mut Providers) -> Option<()> {
    let Some(fields) = field.entries() else {
        providers.mark_incomplete();
        return None;
    };
    for field in fields {
        let (name, folder) = (field.key(), field.source().folder());
        let errors = folder.error_count();
        if name.is_empty() || name.contains('/') {
            let help = "a model is written `provider/model`, so a provider needs a name with no slash";
            field.reject::<()>(format!("`{name}` cannot name a provider"), help);
        }
        let mut offer = providers.offer(name).cloned().unwrap_or_else(|| Offer::new(name));
        field.table(|table| provider(table, &mut offer, providers));
        if folder.error_count() > errors || field.source().is_damaged() {
            offer.status = Status::Reported;
        }
        providers.insert(offer);
    }
    Some(())
}

fn provider(table: &mut Table<'_>, offer: &mut Offer, providers: &Providers) {
    // A table with an address of its own is no cloud for its name alone: it may be older than that name.
    if offer.provider.cloud.is_some() && table.get("base_url").is_some() && table.get("cloud").is_none() {
        *offer = Offer::new(&offer.provider.name);
    }
    let provider = Arc::make_mut(&mut offer.provider);
    if let Some(cloud) = table.read("cloud", |field| field.choice(&Cloud::NAMES)) {
        (provider.cloud, provider.api) = (Some(cloud), cloud.api());
    }
    let format = table.read("api", |field| field.choice(&FORMATS));
    let is_format_wrong = format.is_none() && table.get("api").is_some();
    match format {
        Some(Format::Anthropic) => provider.api = Api::Anthropic,
        Some(Format::OpenAiChat) => provider.api = Api::OpenAiChat,
        Some(Format::OpenAiResponses) => provider.api = Api::OpenAiResponses,
        Some(Format::Gemini) => provider.api = Api::Gemini,
        Some(Format::Scripted) => provider.api = Api::Scripted(providers.script()),
        None => {}
    }

    let is_openais = matches!(provider.api, Api::OpenAiChat | Api::OpenAiResponses);
    if let (Some(cloud), Some(field), Some(_)) = (provider.cloud, table.get("api"), format)
        && !(provider.api == cloud.api() || is_openais && cloud != Cloud::Vertex)
    {
        let help = "remove it, since a model's name chooses its API here, or use a provider with no `cloud`";
        field.reject::<()>(format!("`api` cannot be this on {}", cloud.name()), help);
    }

    let script = table.get("script");
    table.set("base_url", &mut provider.base_url, base_url);
    match (offer.service, format, table.get("base_url")) {
        (Some(service), None, Some(_)) => provider.api = service.api(Some(&provider.base_url)),
        (Some(service), Some(Format::OpenAiChat), None) => service.point_at_chat(&mut provider.base_url),
        _ => {}
    }
    table.set("api_key", &mut provider.api_key, api_key);
    table.set("api_key_command", &mut provider.api_key_command, |field| command(field.secret()));
    if let (Some(key), Some(_)) = (table.get("api_key"), table.get("api_key_command")) {
        key.reject_key::<()>("`api_key` and `api_key_command` exclude each other", "keep one of the two");
    }
    table.set("headers", &mut provider.headers, |field| headers(field, |_, value| Some(value)));
    table.set("attempts", &mut provider.attempts, |field| field.integer(1..=100));
    table.set("connect_timeout", &mut provider.timeouts.connect, Field::duration);
    table.set("first_token_timeout", &mut provider.timeouts.first_token, Field::duration);
    table.set("idle_timeout", &mut provider.timeouts.idle, Field::duration);
    table.set("total_timeout", &mut provider.timeouts.total, Field::duration);
    profile(table, &mut offer.profile);
    for model in table.read("models", Field::entries).unwrap_or_default() {
        let own = offer.model_profiles.entry(model.key().into()).or_insert_with(|| offer.profile.clone());
        model.table(|table| profile(table, own));
    }

    match (&mut provider.api, script) {
        _ if is_format_wrong || table.may_have_lost("api") => {}
        (Api::Scripted(fixture), script) => {
            if let Some(script) = script.and_then(script::read_named) {
                *fixture = Arc::new(script);
            }
            provider.base_url.clear();
        }
        (_, Some(script)) => {
            script.reject::<()>("only a scripted provider has a `script`", r#"remove it, or set `api = "scripted"`"#);
        }
        (_, None) if offer.service.is_none() => {
            table.require("base_url", r#"add the service's address, such as `base_url = "http://127.0.0.1:8080/v1"`"#);
        }
        (_, None) => {}
    }
}

fn profile(table: &mut Table<'_>, profile: &mut Profile) {
    table.set("replay_reasoning", &mut profile.replay_reasoning, |field| field.choice(&REPLAYS));
    table.set("short_call_ids", &mut profile.short_call_ids, Field::flag);
    table.set("assistant_after_tools", &mut profile.assistant_after_tools, Field::flag);
    table.set("omit_stream_options", &mut profile.omit_stream_options, Field::flag);
    table.set("omit_cache_control", &mut profile.omit_cache_control, Field::flag);
    table.set("family", &mut profile.family, |field| family(field).map(Some));
    table.set("price", &mut profile.price, |field| budgets::price(field).map(Some));
    profile.abilities = abilities(table).or(std::mem::take(&mut profile.abilities));
    profile.extra_body.extend(table.read("extra_body", |field| field.secret().object()).unwrap_or_default());
}

fn abilities(table: &mut Table<'_>) -> Abilities {
    Abilities {
        context_window: table.read("context_window", |field| field.integer(TOKENS)),
        max_output_tokens: table.read("max_output_tokens", |field| field.integer(TOKENS)),
        output_limit_field: table.read("output_limit_field", |field| field.choice(&OUTPUT_LIMIT_FIELDS)),
        efforts: table.read("efforts", |field| field.list(|item| item.choice(&Effort::NAMES))),
        reasons_unasked: table.read("reasons_unasked", Field::flag),
        thinking: table.read("thinking", |field| field.choice(&THINKING)),
        binds_thinking: table.read("binds_thinking", Field::flag),
        eager_tool_input: table.read("eager_tool_input", Field::flag),
        temperature: table.read("takes_temperature", |field| field.choice(&TEMPERATURES)),
        max_temperature: table.read("max_temperature", |field| field.number(0.0..=2.0)),
        structured_output: table.read("structured_output", |field| field.choice(&StructuredOutput::NAMES)),
    }
}

fn family(field: Field<'_>) -> Option<String> {
    let help = "write the maker's own name for the model, such as `gpt-6-luna` or `claude-sonnet-5-5`";
    let name = field.filled(help)?;
    if Name::new(&name).is_known() { Some(name) } else { field.must_be("a model of a known family", help) }
}

fn base_url(field: Field<'_>) -> Option<String> {
    let field = field.secret();
    match request::base_url(&field.text()?) {
        Ok(url) => Some(url),
        Err(help) => field.must_be("the base URL of a service", help),
    }
}

/// A blank key is no key, which is what `"${NAME:-}"` gives when the variable is unset.
fn api_key(field: Field<'_>) -> Option<Option<Secret>> {
    let key = header_value(field.secret())?;
    Some(Some(key).filter(|key| !key.expose().is_empty()))
}

/// Checks each header's name and value, and keeps what `read` makes of the value.
pub(super) fn headers<T>(
    field: Field<'_>,
    read: impl Fn(Field<'_>, Secret) -> Option<T>,
) -> Option<BTreeMap<String, T>> {
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    let header = |field: Field<'_>| match field.key() {
        name if !name.is_empty() && name.chars().all(is_token) => {
            Some((name.into(), read(field, header_value(field)?)?))
        }
        _ => field.reject("this is not a header's name", "use letters, digits and `-`"),
    };
    Some(field.secret().entries()?.into_iter().filter_map(header).collect())
}

fn header_value(field: Field<'_>) -> Option<Secret> {
    match field.text()?.trim() {
        value if request::fits_header(value) => Some(Secret::new(value)),
        _ => field.must_be("one line of ASCII text", "look for a line break or an invisible character in it"),
    }
}
