//! What a model is sent: a valid conversation that fits its context window.

mod budget;
mod conversation;
mod digest;

pub use self::{
    budget::{TokenBudget, estimate_usage, estimate_usage_by_size},
    conversation::{Conversation, reading_on},
    digest::digest,
};
