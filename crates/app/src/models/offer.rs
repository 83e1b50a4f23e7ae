//! One provider with its models, and what keeps it from being called.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Api, Cloud, Model, Name, Profile, Provider, Script, Timeouts, predefined::Predefined, request::fits_header,
};
use crate::files::Env;

pub(super) const SCRIPTED: &str = "scripted";

/// A provider with the profiles of its models.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub(crate) provider: Arc<Provider>,
    pub(crate) profile: Profile,
    pub(crate) model_profiles: BTreeMap<String, Profile>,
    pub(crate) status: Status,
    /// What it began as, unless the app has defined it.
    pub(crate) service: Option<&'static Predefined>,
    /// The variable without which a cloud has no address.
    unset: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Sound,
    /// The provider's table already has an error, so a missing key or URL is not reported as well.
    Reported,
}

/// Why a predefined provider cannot be called.
pub(super) struct Lack {
    /// Whether the other models of a list may stand in.
    pub(super) is_optional: bool,
    pub(super) message: String,
    pub(super) help: String,
}

impl Offer {
    pub(crate) fn new(name: &str) -> Self {
        let provider = Arc::new(Provider {
            name: name.into(),
            api: Api::OpenAiChat,
            base_url: String::new(),
            api_key: None,
            api_key_command: Vec::new(),
            cloud: None,
            headers: BTreeMap::new(),
            timeouts: Timeouts::default(),
            attempts: 3,
        });
        let (profile, model_profiles) = Default::default();
        Self { provider, profile, model_profiles, status: Status::Sound, service: None, unset: None }
    }

    pub(super) fn predefined(service: &'static Predefined, env: &Env) -> Self {
        let mut offer = Self { profile: (service.profile)(), service: Some(service), ..Self::new(service.name) };
        let provider = Arc::make_mut(&mut offer.provider);
        match service.base_url(env) {
            Ok(url) => provider.base_url = url.unwrap_or_default(),
            Err(variable) => offer.unset = Some(variable),
        }
        provider.api = service.api(env.filled(service.url_variable).map(|_| provider.base_url.as_str()));
        (provider.api_key, provider.cloud) = (service.api_key(env), service.cloud());
        offer
    }

    pub(super) fn scripted(script: Arc<Script>) -> Self {
        let mut offer = Self::new(SCRIPTED);
        Arc::make_mut(&mut offer.provider).api = Api::Scripted(script);
        offer
    }

    pub(super) fn model(&self, name: &str) -> Model {
        let (mut profile, mut provider) =
            (self.model_profiles.get(name).unwrap_or(&self.profile).clone(), self.provider.clone());
        let known_as = Name::new(profile.family.as_deref().unwrap_or(name));
        let service = provider.cloud.map_or(provider.name.as_str(), |cloud| Cloud::name(cloud));
        let mut known = known_as.abilities(service).unwrap_or_default();
        known.structured_output = known.structured_output.or(known_as.structured_output(service));
        profile.abilities = profile.abilities.or(known);
        if let Some(cloud) = provider.cloud.filter(|_| !matches!(provider.api, Api::Scripted(_))) {
            let provider = Arc::make_mut(&mut provider);
            (provider.api, provider.base_url) = cloud.route(&provider.base_url, &provider.api, known_as.is_claude());
        }
        Model { provider, name: name.into(), profile }
    }

    pub(super) fn has_key(&self) -> bool {
        self.provider.api_key.is_some() || !self.provider.api_key_command.is_empty()
    }

    /// A bad variable matters only to an app that uses its provider, so it is looked for here and not up front.
    pub(super) fn lack(&self) -> Option<Lack> {
        let Provider { name, api, base_url, api_key, cloud, .. } = &*self.provider;
        if self.status == Status::Reported || matches!(api, Api::Scripted(_)) {
            return None;
        }
        let Predefined { key_variables, url_variable, .. } = self.service?;
        let lack = |is_optional, message, help| Some(Lack { is_optional, message, help });
        let set = |variable| format!("set `{variable}` in the environment or in .env");
        match (key_variables.first(), api_key, self.unset) {
            (Some(variable), ..) if !self.has_key() => lack(
                true,
                format!("the provider `{name}` has no key: `{variable}` is not set"),
                set(variable) + if cloud.is_some() { ", or give the provider an `api_key_command`" } else { "" },
            ),
            (Some(variable), Some(key), _) if !fits_header(key.expose()) => lack(
                false,
                format!("`{variable}` is not one line of ASCII text"),
                "look for a line break or an invisible character in it".into(),
            ),
            _ if !base_url.is_empty() => None,
            (.., Some(variable)) => {
                lack(false, format!("the provider `{name}` has no address: `{variable}` is not set"), set(&variable))
            }
            (.., None) => lack(
                false,
                format!("`{url_variable}` is not the base URL of a service"),
                "give it an address with no query, such as `https://host/v1`".into(),
            ),
        }
    }
}
