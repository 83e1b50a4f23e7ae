//! The providers and models that an app can call, and how `provider/model` resolves to one.

mod context_windows;
pub(crate) mod predefined;
mod provider;
mod providers;
pub(crate) mod request;

pub use self::provider::{
    Api, Effort, Model, OutputLimitField, Profile, Provider, ReplayReasoning, Sampling, Scene, Script, ScriptStep,
    Thinking, Timeouts,
};
pub(crate) use self::providers::{ModelSelection, Offer, Providers, Status, TOKENS};
