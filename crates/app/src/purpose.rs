//! What an app is loaded for, which decides how much of its settings must be at hand.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Production,
    Development,
    /// Its cases, with no model called. They run where the app's keys are missing.
    Test,
    /// Its cases, with what its models answer saved for [`Self::Test`].
    Record,
    /// Its cases on real models: its own, or this `provider/model` in the place of them all.
    Eval(Option<String>),
}

impl Purpose {
    /// If not, its store, sign-in, webhooks and the like are left unread.
    pub fn serves(&self) -> bool {
        matches!(self, Self::Production | Self::Development)
    }

    pub(crate) fn calls_own_models(&self) -> bool {
        !matches!(self, Self::Test | Self::Eval(Some(_)))
    }

    /// A recording has no embeddings, so it must be made without them too.
    pub(crate) fn has_embeddings(&self) -> bool {
        !matches!(self, Self::Test | Self::Record)
    }
}
