//! The images and files in a message: those among the thread's files, and those that it holds itself.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    charset::{self, is_text_type},
    file::{File, FilePath},
    id::MessageId,
};

/// How much of a file's name is kept in its path.
const PATH_NAME_CHARS: usize = 60;

/// Refers to one of the thread's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub id: String,
    pub path: FilePath,
    pub name: String,
    pub mime_type: String,
    pub size: u64,
    /// It is text, although its type does not say so.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub mislabelled_text: bool,
    /// The thread had the file already, and keeps it when the message goes.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub is_borrowed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<serde_json::Number>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub height: Option<serde_json::Number>,
}

/// An image or a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    pub mime_type: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Base64(String),
    /// A link that is handed to the provider. The server never fetches it.
    Url(String),
}

impl Attachment {
    /// A new attachment, and the file to store at its path.
    pub fn new(name: String, mime_type: &str, bytes: Vec<u8>) -> (Self, File) {
        let id = MessageId::generate().to_string();
        let path = FilePath::parse(&format!("attachments/{id}/{}", path_name(&name)));
        let attachment = Self {
            id,
            path: path.expect("the name is short, and has no slash or control character"),
            mime_type: mime_type.into(),
            size: bytes.len() as u64,
            mislabelled_text: charset::is_mislabelled_text(&name, mime_type, &bytes),
            name,
            is_borrowed: false,
            width: None,
            height: None,
        };
        // Text that names no charset is served as UTF-8.
        let mime_type = match attachment.is_text().then(|| charset::decode(&bytes, mime_type)) {
            Some(Ok((_, charset))) if charset != "UTF-8" || attachment.mislabelled_text => {
                charset::with_charset(mime_type, &charset.to_ascii_lowercase()).into()
            }
            _ => mime_type.into(),
        };
        (attachment, File { mime_type, bytes: bytes.into() })
    }

    /// An attachment of a file that the thread has at `path`.
    pub fn borrowing(path: FilePath, File { mime_type, bytes }: &File) -> Self {
        Self {
            id: MessageId::generate().to_string(),
            name: path.name().into(),
            mime_type: mime_type.clone(),
            size: bytes.len() as u64,
            mislabelled_text: charset::is_mislabelled_text(path.name(), mime_type, bytes),
            is_borrowed: true,
            width: None,
            height: None,
            path,
        }
    }

    pub fn is_text(&self) -> bool {
        self.mislabelled_text || is_text_type(&self.mime_type)
    }

    /// Tells a model of the file, with the path at which its tools find it.
    pub fn mention(&self) -> String {
        let Self { name, mime_type, path, size, .. } = self;
        format!("\n[Attached: {name} ({mime_type}, {size} bytes) at {path}]")
    }
}

impl Media {
    /// Whether it reaches a model as text.
    pub fn is_text(&self) -> bool {
        is_text_type(&self.mime_type)
    }

    pub fn is_image(&self) -> bool {
        self.mime_type.starts_with("image/")
    }

    /// The link, or the bytes as a `data:` URL.
    pub fn url(&self) -> Cow<'_, str> {
        match &self.source {
            Source::Base64(data) => format!("data:{};base64,{data}", self.mime_type).into(),
            Source::Url(url) => url.into(),
        }
    }
}

/// The end of the given name, with nothing that a path, a URL or a shell would take for more than a name.
fn path_name(given: &str) -> String {
    let safe: Vec<_> =
        given.chars().map(|c| if c.is_alphanumeric() || c == '.' || c == '-' { c } else { '_' }).collect();
    let name = String::from_iter(&safe[safe.len().saturating_sub(PATH_NAME_CHARS)..]);
    Some(name.trim_start_matches(['.', '-'])).filter(|name| !name.is_empty()).unwrap_or("file").into()
}
