//! The providers and models that an app can call, and how `provider/model` resolves to one.

mod catalog;
pub(crate) mod predefined;
mod provider;
pub(crate) mod request;
mod windows;

pub(crate) use self::catalog::{Catalog, Choice, Offer, Status, TOKENS};
pub use self::provider::{
    Api, Effort, Model, OutputLimitField, Profile, Provider, ReplayReasoning, Sampling, Scene, Script, ScriptStep,
    Thinking, Timeouts,
};
