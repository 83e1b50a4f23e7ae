//! The domain.

mod id;
pub mod json;
mod message;
pub mod text;
mod time;

pub use self::{id::*, message::*, time::*};

/// Keeps default values out of stored records.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
