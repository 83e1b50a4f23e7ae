//! Keeps an app's keys out of what trials write. A prompt or a tool's result may quote one.

use everthread_app::App;
use everthread_core::text;

/// A variable holds a secret if its name has one of these words.
const WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIALS"];

pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of(app: &App) -> Self {
        let is_secret =
            |name: &str| name.to_uppercase().split('_').any(|word| WORDS.iter().any(|it| word.ends_with(it)));
        let variables = app.env.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        Self(app.providers.secrets().map(|secret| secret.expose()).chain(variables).map(Into::into).collect())
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        text::hiding_keys(text, self.0.iter().map(String::as_str))
    }
}

/// Changes each text in `value`, apart from the keys.
pub(crate) fn change_texts(value: &mut serde_json::Value, change: &mut impl FnMut(&str) -> String) {
    match value {
        serde_json::Value::String(text) => *text = change(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| change_texts(field, change)),
        _ => {}
    }
}
