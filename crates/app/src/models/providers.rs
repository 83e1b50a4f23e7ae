//! The providers of an app, and which models `provider/model` stands for.

use std::{collections::BTreeMap, ops::RangeInclusive, sync::Arc};

use super::{
    Api, Cloud, Mention, Model, Offer, Prices, Script,
    offer::{Lack, SCRIPTED},
    predefined,
};
use crate::files::{Env, Field, Severity};
use crate::{purpose::Purpose, secret::Secret, suggest};

/// What a count of tokens can be.
pub(crate) const TOKENS: RangeInclusive<u32> = 1..=1_000_000_000;

#[derive(Clone, Debug)]
pub struct Providers {
    offers: BTreeMap<String, Offer>,
    script: Arc<Script>,
    default: Option<Vec<Model>>,
    /// Whether an earlier error may have hidden some providers. If so, an unknown name is not reported.
    incomplete: bool,
    /// If not, a model that the app names may lack its key.
    are_called: bool,
    replacement: Option<Model>,
}

/// Why a text stands for no model.
enum Unusable {
    Malformed { help: String },
    Unknown { message: String, help: String },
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

impl Providers {
    pub(crate) fn predefined(env: &Env, script: Script, purpose: &Purpose) -> Self {
        let mut providers = Self {
            offers: BTreeMap::new(),
            script: Arc::new(script),
            default: None,
            incomplete: false,
            are_called: purpose.calls_own_models(),
            replacement: None,
        };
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

    /// For the models that graphs and chains call.
    pub fn prices(&self) -> Prices {
        Prices::of(&self.offers)
    }

    /// Their keys and the values of their headers.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.offers.values().flat_map(|offer| offer.provider.secrets())
    }

    /// Whether `model` only stands in for a real one, in an app that has no default model and no key to choose one by.
    pub fn is_for_want_of_key(&self, model: &Model) -> bool {
        let is_echo = |model: &Model| *model == self.echo();
        self.default.is_none()
            && self.replacement.is_none()
            && is_echo(model)
            && self.default_models(|_, _| ()).iter().all(is_echo)
    }

    /// The model that takes the place of all that the app names.
    pub fn replacement(&self) -> Option<&Model> {
        self.replacement.as_ref()
    }

    pub(crate) fn replace_all_with(&mut self, model: Model) {
        self.replacement = Some(model);
    }

    /// The model that a command line names. The error says why it cannot be called, and what to do.
    pub fn callable(&self, name: &str) -> Result<Model, (String, String)> {
        match self.find(name) {
            Ok((offer, model)) => offer.lack().map_or(Ok(model), |Lack { message, help, .. }| Err((message, help))),
            Err(Unusable::Malformed { help }) => Err((format!("`{name}` is not written `provider/model`"), help)),
            Err(Unusable::Unknown { message, help }) => Err((message, help)),
        }
    }

    /// The first of the app's default models that can be called, or else what the first lacks.
    pub fn callable_default(&self) -> Result<Model, (String, String)> {
        let tried = self.default_models(|_, _| ()).into_iter().map(|model| self.callable(&model.to_string()));
        tried.min_by_key(Result::is_err).unwrap_or_else(|| Ok(self.echo()))
    }

    /// The app's own fixture file.
    pub(crate) fn script(&self) -> Arc<Script> {
        Arc::clone(&self.script)
    }

    /// Every place where a script calls a tool.
    pub(crate) fn scripted_calls(&self) -> impl Iterator<Item = &Mention> {
        self.offers.values().flat_map(|offer| match &offer.provider.api {
            Api::Scripted(script) => &script.mentions[..],
            _ => &[],
        })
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
            Some((self.offer(service.name).filter(|offer| offer.has_key())?, service.default_model?))
        });
        let Some((offer, model)) = with_key else { return vec![self.echo()] };
        if let Some(Lack { message, help, .. }) = self.lack_of(offer) {
            complain(message, help);
        }
        vec![offer.model(model)]
    }

    fn lack_of(&self, offer: &Offer) -> Option<Lack> {
        offer.lack().filter(|_| self.are_called)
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
            return field.reject(
                format!("`{}` is an empty list", field.key()),
                "name a model as `provider/model`, or remove the key",
            );
        }
        let named: Vec<_> = items.into_iter().filter_map(|item| Some((item, self.named(item)?))).collect();
        let usable: Vec<_> = named
            .iter()
            .filter(|(_, (offer, _))| self.lack_of(offer).is_none())
            .map(|(_, (_, model))| model.clone())
            .collect();
        let lacks = named.iter().filter_map(|(item, (offer, model))| {
            let Lack { is_optional, message, help } = self.lack_of(offer)?;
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
        if let Some(Cloud::Bedrock | Cloud::Vertex) = model.provider.cloud {
            return field.reject("this cloud has no `/embeddings` route", "name a model of another provider");
        }
        match offer.lack() {
            Some(Lack { message, help, .. }) => field.reject(message, help),
            None => Some(model),
        }
    }

    fn named(&self, field: Field<'_>) -> Option<(&Offer, Model)> {
        let text = field.text()?;
        if text.contains(',') {
            return field.must_be("one model", "write several as a list in square brackets");
        }
        match self.find(&text) {
            Ok(found) => Some(found),
            Err(Unusable::Malformed { help }) => field.must_be("written `provider/model`", help),
            Err(Unusable::Unknown { .. }) if self.incomplete => None,
            Err(Unusable::Unknown { message, help }) => field.reject(message, help),
        }
    }

    fn find(&self, text: &str) -> Result<(&Offer, Model), Unusable> {
        let text = text.trim();
        let parts = text.split_once('/').map(|(provider, model)| (provider.trim(), model.trim()));
        let Some((provider, model)) = parts.filter(|(provider, model)| !provider.is_empty() && !model.is_empty())
        else {
            let help = match predefined::ALL.iter().find(|service| service.makes(text)) {
                Some(service) => format!("did you mean `{}/{text}`?", service.name),
                None => format!("the providers are {}", suggest::listing(&self.names())),
            };
            return Err(Unusable::Malformed { help });
        };
        self.offer(provider).map(|offer| (offer, offer.model(model))).ok_or_else(|| {
            let hint = suggest::hint(provider, &self.names());
            let or_define = if hint.ends_with('?') { "" } else { ", or define it in everthread.toml" };
            Unusable::Unknown { message: format!("unknown provider `{provider}`"), help: hint + or_define }
        })
    }

    fn names(&self) -> Vec<&str> {
        self.offers.keys().map(String::as_str).collect()
    }
}
