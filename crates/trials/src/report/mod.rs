//! What is shown of trials: text for a terminal, JUnit for CI, and a comparison of variants as JSON or HTML.

mod comparison;
mod html;
mod junit;
mod summary;
mod text;

pub use self::{
    comparison::{Comparison, Trials},
    junit::junit,
    summary::Summary,
    text::{describe, place},
};
