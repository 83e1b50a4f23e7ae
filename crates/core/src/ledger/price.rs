//! What a model's tokens cost.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::message::Usage;

/// For a million tokens of each kind, in the currency that the app thinks in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

/// An amount of that currency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cost(pub f64);

impl Price {
    /// Each token is priced once: the cached ones are part of `input`, and the reasoning is part of `output`.
    pub fn of(&self, usage: &Usage) -> Cost {
        let uncached = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
        let kinds = [
            (uncached, self.input),
            (usage.cache_read, self.cache_read),
            (usage.cache_write, self.cache_write),
            (usage.output, self.output),
        ];
        Cost(kinds.iter().map(|(tokens, price)| *tokens as f64 * price).sum::<f64>() / 1e6)
    }
}

impl Cost {
    /// To nine decimals, so that the order in which charges were added does not show.
    pub fn rounded(self) -> f64 {
        (self.0 * 1e9).round() / 1e9
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}
