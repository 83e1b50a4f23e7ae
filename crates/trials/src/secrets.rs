//! Keeps an app's keys out of what trials write. A prompt or a tool's result may quote one.

use everthread_app::App;
use everthread_core::text;
use serde_json::Value;

/// A variable holds a secret if its name has one of these words, and its value so many bytes. `SORT_KEY=date` holds none.
const WORDS: [(&str, usize); 5] = [("SECRET", 8), ("PASSWORD", 8), ("KEY", 16), ("TOKEN", 16), ("CREDENTIALS", 16)];

pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of(app: &App) -> Self {
        let is_secret = |(name, value): &(&str, &str)| {
            let name = name.to_uppercase();
            WORDS.iter().any(|(word, least)| value.len() >= *least && name.split('_').any(|part| part.ends_with(word)))
        };
        let variables = app.env.iter().filter(is_secret).map(|(_, value)| value);
        Self(app.providers.secrets().map(|secret| secret.expose()).chain(variables).map(Into::into).collect())
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        text::hiding_keys(text, self.0.iter().map(String::as_str))
    }
}

/// `value` with each of its texts changed, the keys of its objects too.
pub(crate) fn with_texts(value: Value, change: &mut impl FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| with_texts(item, change)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (change(&key), with_texts(field, change))).collect()
        }
        other => other,
    }
}
