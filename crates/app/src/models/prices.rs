//! The prices of models that code calls by itself, and so knows only by name.

use std::collections::BTreeMap;

use everthread_core::{ledger::Price, message::ModelName};

use super::Offer;

/// By provider: the price of all its models, and those of single ones.
#[derive(Clone, Debug, Default)]
pub struct Prices(BTreeMap<String, (Option<Price>, BTreeMap<String, Price>)>);

impl Prices {
    pub(super) fn of(offers: &BTreeMap<String, Offer>) -> Self {
        let prices = |offer: &Offer| {
            let single = offer.model_profiles.iter().filter_map(|(name, profile)| Some((name.clone(), profile.price?)));
            (offer.profile.price, single.collect())
        };
        Self(offers.iter().map(|(name, offer)| (name.clone(), prices(offer))).collect())
    }

    /// LangChain names a provider by its client, which may speak to another. So the model's name comes first.
    pub fn find(&self, ModelName { provider, model }: &ModelName) -> Option<&Price> {
        let named = self.0.get(provider);
        let single = named.into_iter().chain(self.0.values()).find_map(|(_, single)| single.get(model));
        single.or_else(|| named?.0.as_ref())
    }
}
