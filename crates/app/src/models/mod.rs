//! The providers and models that an app can call, and how `provider/model` resolves to one.

mod abilities;
mod cloud;
mod families;
mod offer;
pub(crate) mod predefined;
mod prices;
mod provider;
mod providers;
pub(crate) mod request;
mod script;

pub use self::{
    abilities::{Abilities, Effort, OutputLimitField, Sampling, StructuredOutput, Temperature, Thinking},
    cloud::Cloud,
    prices::Prices,
    provider::{Api, Model, Profile, Provider, ReplayReasoning, Timeouts},
    providers::Providers,
    script::{Scene, Script, ScriptStep},
};
pub(crate) use self::{
    families::Name,
    offer::{Offer, Status},
    providers::{ModelSelection, TOKENS},
    script::Mention,
};
