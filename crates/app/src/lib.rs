//! Parses an app folder into checked definitions.

mod agent;
mod config;
mod provider;

pub use self::{agent::*, config::*, provider::*};
