//! Reads a message's `content`: a string, or parts as the OpenAI, Anthropic, LangChain and AG-UI clients write them.

use base64::{
    Engine as _, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD},
};
use everthread_core::{
    charset,
    message::{Media, Part, Source},
};
use serde_json::Value;

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The error completes a sentence that begins with the content's name.
pub fn content_parts(content: &Value) -> Result<Vec<Part>, String> {
    match content {
        Value::String(text) => Ok(vec![Part::Text(text.clone())]),
        Value::Array(parts) => {
            let numbered = |(index, value)| part(value).map_err(|wrong| format!("has a part ({index}) that {wrong}"));
            parts.iter().enumerate().map(numbered).collect()
        }
        _ => Err("must be a string or an array of parts".into()),
    }
}

/// Decodes base64 as programs really write it: wrapped in lines, or without padding.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let compact: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    LENIENT.decode(compact).ok()
}

fn part(part: &Value) -> Result<Part, String> {
    if let Some(text) = part.as_str() {
        return Ok(Part::Text(text.into()));
    }
    match part["type"].as_str().ok_or("has no `type`")? {
        "text" | "input_text" => Ok(Part::Text(part["text"].as_str().ok_or("has no string `text`")?.into())),
        "reasoning" => Ok(Part::Reasoning(part["reasoning"].as_str().ok_or("has no string `reasoning`")?.into())),
        "image" | "image_url" | "input_image" => media(part, "image/*").map(Part::Media),
        "file" | "input_file" | "document" | "audio" | "video" | "binary" => {
            media(part, "application/octet-stream").map(Part::Media)
        }
        other => Err(format!("has the unknown type {other:?}; use text, image_url or file")),
    }
}

fn media(part: &Value, default_type: &str) -> Result<Media, String> {
    let holders = [&part["image_url"], &part["file"], &part["source"], &part["metadata"], part];
    let find = |keys: &[&str]| holders.iter().find_map(|holder| keys.iter().find_map(|key| holder[key].as_str()));
    let payload = find(&["url", "image_url", "file_url", "file_data", "data", "base64", "value"]);
    let payload = payload.ok_or("has neither a URL nor data")?;
    let declared = find(&["mime_type", "mimeType", "media_type"]);
    let name = find(&["filename", "name"]);
    let typed =
        |given: Option<&str>| given.filter(|given| !given.is_empty()).unwrap_or(default_type).to_ascii_lowercase();

    let (mime_type, source) = if payload.starts_with("https://") || payload.starts_with("http://") {
        (typed(declared), Source::Url(payload.into()))
    } else {
        let (mime_type, data) = match payload.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((mime_type, data)) => (typed(Some(mime_type)), data),
            None => (typed(declared), payload),
        };
        let bytes = decode_base64(data).ok_or("is neither base64 data nor an http(s) URL")?;
        let is_text = charset::is_mislabelled_text(name.unwrap_or_default(), &mime_type, &bytes);
        (if is_text { charset::as_plain_text(&mime_type) } else { mime_type }, Source::Base64(STANDARD.encode(bytes)))
    };
    Ok(Media { mime_type, name: name.map(Into::into), source })
}
