//! The binary, driven as its users drive it. Only the model is scripted.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod commands;
mod real_model;
mod reattach;
mod recovery;
mod runs;
mod threads;
mod tools;
