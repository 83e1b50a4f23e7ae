//! Puts a message's attachments, which live among the thread's files, before the model.

use std::sync::Arc;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use everthread_core::message::{Attachment, Media, Message, Part, Source};

use super::Runner;
use crate::thread::retry_until_stored;

/// How much one request carries, newest first. Older attachments are only named.
const INLINE_BYTES: u64 = 20 << 20;

pub(super) fn has_files(message: &Message) -> bool {
    !message.attachments.is_empty() || (message.result.is_some() && message.media().next().is_some())
}

impl Runner {
    /// Each attachment is named with its path, so that the file tools can reach it. With `inline`, its content
    /// follows. Without, even the images in results are only named.
    pub(super) async fn with_attachments(&self, conversation: &[Arc<Message>], inline: bool) -> Vec<Arc<Message>> {
        let (mut conversation, mut budget) = (conversation.to_vec(), if inline { INLINE_BYTES } else { 0 });
        let changes = |message: &Message| if inline { !message.attachments.is_empty() } else { has_files(message) };
        for message in conversation.iter_mut().rev().filter(|message| changes(message)) {
            let message = Arc::make_mut(message);
            for part in message.parts.iter_mut().filter(|_| !inline && message.result.is_some()) {
                if let Part::Media(Media { mime_type, .. }) = part {
                    *part = Part::Text(format!(
                        "\n[A file of type {mime_type} was left out, because the model refused it]"
                    ));
                }
            }
            for attachment in std::mem::take(&mut message.attachments) {
                message.parts.push(Part::Text(attachment.mention()));
                if let Some(left) = budget.checked_sub(attachment.size).filter(|_| inline) {
                    budget = left;
                    message.parts.extend(self.content_of(attachment).await.map(Part::Media));
                }
            }
        }
        conversation
    }

    async fn content_of(&self, Attachment { name, path, .. }: Attachment) -> Option<Media> {
        let read = retry_until_stored(|| async { Ok(self.replica.store().threads().file(&self.thread, &path).await?) });
        let file = read.await.ok()??;
        Some(Media { mime_type: file.mime_type, name: Some(name), source: Source::Base64(STANDARD.encode(file.bytes)) })
    }
}
