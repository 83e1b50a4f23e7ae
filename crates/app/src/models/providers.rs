//! The providers of an app, and which models `provider/model` stands for.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use super::{
    Api, Model, Profile, Provider, Script, Timeouts, context_windows,
    predefined::{self, Predefined},
    request::fits_header,
};
use crate::files::{Env, Field, Severity};
use crate::suggest;

/// What a count of tokens can be.
pub(crate) const TOKENS: RangeInclusive<u32> = 1..=1_000_000_000;
const SCRIPTED: &str = "scripted";

pub(crate) struct Providers {
    offers: BTreeMap<String, Offer>,
    script: Arc<Script>,
    default: Option<Vec<Model>>,
    /// Whether an earlier error may have hidden some providers. If so, an unknown name is not reported.
    incomplete: bool,
}

/// A provider with the profiles of its models.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) provider: Arc<Provider>,
    pub(crate) profile: Profile,
    pub(crate) model_profiles: BTreeMap<String, Profile>,
    pub(crate) status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Sound,
    /// The provider's table already has an error, so a missing key or URL is not reported as well.
    Reported,
}

/// Why a predefined provider cannot be called.
struct Lack {
    /// Whether the other models of a list may stand in.
    is_optional: bool,
    message: String,
    help: String,
}

/// The models that a `model` key names.
pub(crate) struct ModelSelection<'a> {
    /// Never empty.
    pub(crate) models: Vec<Model>,
    /// Why some cannot be called, which matters only if something calls them.
    lacks: Vec<(Field<'a>, Severity, String, String)>,
}

impl ModelSelection<'_> {
    pub(crate) fn report_lacks(&self) {
        for (item, severity, message, help) in &self.lacks {
            item.report(*severity, message, help);
        }
    }
}

impl Offer {
    pub(crate) fn new(name: &str) -> Self {
        let provider = Arc::new(Provider {
            name: name.into(),
            api: Api::OpenAiChat,
            base_url: String::new(),
            api_key: None,
            headers: BTreeMap::new(),
            timeouts: Timeouts::default(),
            attempts: 3,
        });
        Self { provider, profile: Profile::default(), model_profiles: BTreeMap::new(), status: Status::Sound }
    }

    fn predefined(service: &Predefined, env: &Env) -> Self {
        let mut offer = Self { profile: (service.profile)(), ..Self::new(service.name) };
        let provider = Arc::make_mut(&mut offer.provider);
        provider.base_url = service.base_url(env).unwrap_or_default();
        provider.api = service.api(env.filled(service.url_variable).map(|_| provider.base_url.as_str()));
        provider.api_key = service.api_key(env);
        offer
    }

    fn scripted(script: Arc<Script>) -> Self {
        let mut offer = Self::new(SCRIPTED);
        Arc::make_mut(&mut offer.provider).api = Api::Scripted(script);
        offer
    }

    fn model(&self, name: &str) -> Model {
        let mut profile = self.model_profiles.get(name).unwrap_or(&self.profile).clone();
        profile.context_window = profile.context_window.or_else(|| context_windows::known(&self.provider.name, name));
        Model { provider: Arc::clone(&self.provider), name: name.into(), profile }
    }

    /// A bad variable matters only to an app that uses its provider, so it is looked for here and not up front.
    fn lack(&self) -> Option<Lack> {
        let Provider { name, api, base_url, api_key, .. } = &*self.provider;
        if self.status == Status::Reported || matches!(api, Api::Scripted(_)) {
            return None;
        }
        let Predefined { key_variables, url_variable, .. } = predefined::find(name)?;
        let lack = |is_optional, message, help| Some(Lack { is_optional, message, help });
        match (key_variables.first(), api_key) {
            (Some(variable), None) => lack(
                true,
                format!("the provider `{name}` has no key: `{variable}` is not set"),
                format!("set `{variable}` in the environment or in .env"),
            ),
            (Some(variable), Some(key)) if !fits_header(key.expose()) => lack(
                false,
                format!("`{variable}` is not one line of ASCII text"),
                "look for a line break or an invisible character in it".into(),
            ),
            _ if base_url.is_empty() => lack(
                false,
                format!("`{url_variable}` is not the base URL of a service"),
                "unset it, or give it an address such as `https://host/v1`".into(),
            ),
            _ => None,
        }
    }
}

impl Providers {
    pub(crate) fn predefined(env: &Env, script: Script) -> Self {
        let mut providers =
            Self { offers: BTreeMap::new(), script: Arc::new(script), default: None, incomplete: false };
        providers.insert(Offer::scripted(providers.script()));
        predefined::ALL.iter().for_each(|service| providers.insert(Offer::predefined(service, env)));
        providers
    }

    pub(crate) fn offer(&self, name: &str) -> Option<&Offer> {
        self.offers.get(name)
    }

    pub(crate) fn insert(&mut self, offer: Offer) {
        self.offers.insert(offer.provider.name.clone(), offer);
    }

    /// The app's own fixture file.
    pub(crate) fn script(&self) -> Arc<Script> {
        Arc::clone(&self.script)
    }

    pub(crate) fn mark_incomplete(&mut self) {
        self.incomplete = true;
    }

    pub(crate) fn set_default(&mut self, models: Vec<Model>) {
        self.default = Some(models);
    }

    /// The models of an agent that names none. Never empty. `complain` gets a bad variable's error and help.
    pub(crate) fn default_models(&self, complain: impl FnOnce(String, String)) -> Vec<Model> {
        if let Some(models) = &self.default {
            return models.clone();
        }
        let with_key = predefined::ALL.iter().find_map(|service| {
            Some((self.offer(service.name).filter(|offer| offer.provider.api_key.is_some())?, service.default_model?))
        });
        let Some((offer, model)) = with_key else { return vec![self.echo()] };
        if let Some(Lack { message, help, .. }) = offer.lack() {
            complain(message, help);
        }
        vec![offer.model(model)]
    }

    fn echo(&self) -> Model {
        self.offer(SCRIPTED).cloned().unwrap_or_else(|| Offer::scripted(self.script())).model("echo")
    }

    /// Reads a `model` key: one `provider/model`, or a list of them. What it returns is never empty.
    pub(crate) fn models(&self, field: Field<'_>) -> Option<Vec<Model>> {
        let selection = self.select(field)?;
        selection.report_lacks();
        Some(selection.models)
    }

    /// As [`Self::models`], but leaves it to the caller to report those that cannot be called.
    pub(crate) fn select<'a>(&self, field: Field<'a>) -> Option<ModelSelection<'a>> {
        let items = field.items();
        if items.is_empty() {
            return field.reject("`model` is an empty list", "name a model as `provider/model`, or remove the key");
        }
        let named: Vec<_> = items.into_iter().filter_map(|item| Some((item, self.named(item)?))).collect();
        let usable: Vec<_> = named
            .iter()
            .filter(|(_, (offer, _))| offer.lack().is_none())
            .map(|(_, (_, model))| model.clone())
            .collect();
        let lacks = named.iter().filter_map(|(item, (offer, model))| {
            let Lack { is_optional, message, help } = offer.lack()?;
            Some(if is_optional && !usable.is_empty() {
                (*item, Severity::Warning, format!("{message}, so `{model}` is left out"), help)
            } else {
                (*item, Severity::Error, message, help)
            })
        });
        let lacks = lacks.collect();
        // After an error, the stand-in keeps the defaults from being tried and raising errors of their own.
        Some(ModelSelection { models: if usable.is_empty() { vec![self.echo()] } else { usable }, lacks })
    }

    /// Reads the name of an embedding model. There is one, since two models' vectors cannot be compared.
    pub(crate) fn embedding_model(&self, field: Field<'_>) -> Option<Model> {
        if field.text()?.contains(',') {
            return field.must_be("one model", "keep one: the vectors of two models cannot be compared");
        }
        let (offer, model) = self.named(field)?;
        if let Api::Scripted(_) = model.provider.api {
            let help = "name a model of a real service, or remove the key to recall by words alone";
            return field.reject("a scripted provider makes no embeddings", help);
        }
        match offer.lack() {
            Some(Lack { message, help, .. }) => field.reject(message, help),
            None => Some(model),
        }
    }

    fn named(&self, field: Field<'_>) -> Option<(&Offer, Model)> {
        let text = field.text()?;
        let text = text.trim();
        if text.contains(',') {
            return field.must_be("one model", "write several as a list in square brackets");
        }
        let parts = text.split_once('/').map(|(provider, model)| (provider.trim(), model.trim()));
        let Some((provider, model)) = parts.filter(|(provider, model)| !provider.is_empty() && !model.is_empty())
        else {
            let help = match predefined::ALL.iter().find(|service| service.makes(text)) {
                Some(service) => format!("did you mean `{}/{text}`?", service.name),
                None => format!("the providers are {}", suggest::listing(&self.names())),
            };
            return field.must_be("written `provider/model`", help);
        };
        match self.offer(provider) {
            Some(offer) => Some((offer, offer.model(model))),
            None if self.incomplete => None,
            None => {
                let hint = suggest::hint(provider, &self.names());
                let or_define = if hint.ends_with('?') { "" } else { ", or define it in everthread.toml" };
                field.reject(format!("unknown provider `{provider}`"), hint + or_define)
            }
        }
    }

    fn names(&self) -> Vec<&str> {
        self.offers.keys().map(String::as_str).collect()
    }
}
