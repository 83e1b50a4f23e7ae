//! Turns A2A's parts into a message's, and back.

use everthread_app::content_parts;
use everthread_core::{
    charset::is_text_type,
    message::{self, Media, Source},
};
use serde_json::{Value, json};

use super::{Result, error::Code, objects::Part};

pub(super) const TEXT_AND_DATA: &[&str] = &["text/plain", "application/json"];
const WITH_FILES: &[&str] =
    &["text/plain", "application/json", "text/*", "image/*", "audio/*", "video/*", "application/pdf"];
const UNKNOWN_TYPE: &str = "application/octet-stream";

/// What a client's message holds.
pub(super) struct Content {
    /// Its texts and its data as JSON, with a line break between them.
    pub(super) text: String,
    /// The value of its data part, if it has no other part.
    pub(super) data: Option<Value>,
    pub(super) files: Vec<Media>,
}

impl Content {
    pub(super) fn read(mut parts: Vec<Part<'_>>) -> Result<Self> {
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            match (&part.text, &part.data, &part.raw, &part.url) {
                (Some(text), None, None, None) => texts.push(text.clone()),
                (None, Some(data), None, None) => texts.push(data.to_string().into()),
                // Protobuf's JSON allows either alphabet.
                (None, None, Some(raw), None) => {
                    files.push(read_file(part, &raw.replace('-', "+").replace('_', "/"), index)?)
                }
                (None, None, None, Some(url)) => files.push(read_file(part, url, index)?),
                _ => {
                    let wrong = format!("`message.parts[{index}]` must have one of `text`, `data`, `raw` and `url`");
                    return Err(Code::InvalidParams.because(wrong));
                }
            }
        }
        let text = texts.join("\n");
        if text.is_empty() && files.is_empty() {
            return Err(Code::InvalidParams.because("`message.parts` holds nothing"));
        }
        let data = if let [only] = &mut parts[..] { only.data.take() } else { None };
        Ok(Self { text, data, files })
    }

    /// Fails if there are files. `taker` is what cannot take them.
    pub(super) fn refuse_files(&self, taker: &str) -> Result<()> {
        match self.files.is_empty() {
            true => Ok(()),
            false => Err(Code::ContentTypeNotSupported.because(format!("{taker} takes text and data, but no files"))),
        }
    }

    pub(super) fn into_parts(self) -> Vec<message::Part> {
        let text = (!self.text.is_empty()).then_some(message::Part::Text(self.text));
        text.into_iter().chain(self.files.into_iter().map(message::Part::Media)).collect()
    }
}

pub(super) fn input_modes(is_workflow: bool) -> &'static [&'static str] {
    if is_workflow { TEXT_AND_DATA } else { WITH_FILES }
}

/// Fails if the client names the types that it takes, and neither text nor data is among them.
pub(super) fn check_output_modes(accepted: &[String]) -> Result<()> {
    let fits = |mode: &String| is_text_type(mode) || ["text", "*/*", "application/*"].contains(&mode.as_str());
    if accepted.is_empty() || accepted.iter().any(fits) {
        return Ok(());
    }
    let wrong = format!("`acceptedOutputModes` has neither {}", TEXT_AND_DATA.join(" nor "));
    Err(Code::ContentTypeNotSupported.because(wrong))
}

pub(super) fn file_part(Media { mime_type, name, source }: &Media) -> Part<'static> {
    let described = Part { filename: name.clone(), media_type: Some(mime_type.clone()), ..Part::default() };
    match source {
        Source::Base64(data) => Part { raw: Some(data.clone()), ..described },
        Source::Url(url) => Part { url: Some(url.clone()), ..described },
    }
}

fn read_file(part: &Part<'_>, payload: &str, index: usize) -> Result<Media> {
    let guess = || mime_guess::from_path(part.filename.as_ref().or(part.url.as_ref())?).first_raw();
    let declared = part.media_type.as_deref().filter(|declared| !declared.is_empty());
    let mime_type = declared.or_else(guess).unwrap_or(UNKNOWN_TYPE);
    let shaped = json!([{ "type": "file", "data": payload, "mime_type": mime_type, "filename": part.filename }]);
    let Ok(Some(message::Part::Media(media))) = content_parts(&shaped).map(|mut parts| parts.pop()) else {
        let wrong = format!("`message.parts[{index}]` must have base64 in `raw`, or an http(s) address in `url`");
        return Err(Code::InvalidParams.because(wrong));
    };
    // The bytes decide only where the client has named no type.
    let mime_type = declared.filter(|declared| *declared != UNKNOWN_TYPE).unwrap_or(&media.mime_type);
    let is_listed = |mode: &&str| mime_type.to_ascii_lowercase().starts_with(mode.trim_end_matches('*'));
    if is_text_type(mime_type) || WITH_FILES.iter().any(is_listed) {
        return Ok(media);
    }
    let wrong = format!("`message.parts[{index}]` is {mime_type}, and this agent takes {}", WITH_FILES.join(", "));
    Err(Code::ContentTypeNotSupported.because(wrong))
}
