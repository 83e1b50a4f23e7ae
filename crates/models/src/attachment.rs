//! Images and files as text, for where a model cannot be given the thing itself.

use std::borrow::Cow;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use everthread_core::{
    charset,
    message::{Media, Message, Source},
};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A text file's name and content. Few services take one as a file, and all take text.
pub fn as_text(media: &Media) -> Option<String> {
    let Source::Base64(data) = &media.source else { return None };
    if !media.is_text() {
        return None;
    }
    let bytes = BASE64.decode(data.split_ascii_whitespace().collect::<String>()).ok()?;
    Some(match charset::decode(&bytes, &media.mime_type) {
        Ok((text, _)) => format!("[{}]\n{text}", label(media)),
        Err(error) => format!("[{}, not shown: {error}]", label(media)),
    })
}

/// Tells the model that there is a file which it does not get to see.
pub(crate) fn mention(media: &Media) -> String {
    match &media.source {
        Source::Base64(_) => format!("[{}, not shown]", label(media)),
        Source::Url(url) => format!("[{}, at {url}]", label(media)),
    }
}

/// The content of a role that can hold nothing but text.
pub(crate) fn only_text(message: &Message) -> Cow<'_, str> {
    message.media().fold(message.text(), |text, media| {
        let file = as_text(media).unwrap_or_else(|| mention(media));
        if text.is_empty() { file.into() } else { format!("{text}\n{file}").into() }
    })
}

fn label(media: &Media) -> String {
    match &media.name {
        Some(name) => format!("File {name} ({})", media.mime_type),
        None => format!("File ({})", media.mime_type),
    }
}
