//! Conversations as text of a bounded size.

use std::sync::Arc;

use everthread_core::{
    context::digest,
    message::{Message, Role},
};
use proptest::{collection::vec, prelude::*};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_digest_keeps_to_its_size_and_ends_with_the_latest_words(
        lengths in vec(0..3_000_usize, 0..40),
        summary in 0..5_000_usize,
        tokens in 50..3_000_u64,
    ) {
        let texts = lengths.into_iter().map(|length| "é".repeat(length)).chain(["The end".into()]);
        let messages: Vec<_> = texts.map(|text| Arc::new(Message::from_text(Role::User, text))).collect();
        let digest = digest(Some(&"€".repeat(summary)), &messages, tokens);
        prop_assert!(digest.len() as u64 <= tokens * 4 + 1, "{} bytes", digest.len());
        prop_assert!(digest.ends_with("User: The end"));
    }
}
