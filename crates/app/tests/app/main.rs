#![allow(clippy::unwrap_used)]

mod agents;
mod dotenv;
mod fixture;
mod problems;
mod prompts;
mod providers;
mod routes;
mod saved_files;
mod settings;
mod tools;
