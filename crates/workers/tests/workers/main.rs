//! Runs real tools in real `python3` and `node` processes, as found on `PATH`.

#![allow(clippy::unwrap_used)]

mod app;
mod asks;
mod calls;
mod cancellation;
mod constraints;
mod decorators;
mod entries;
mod files;
mod hooks;
mod idle;
mod imports;
mod lifetime;
mod load_errors;
mod log;
mod output;
mod pool;
mod schemas;
mod strays;
mod tables;
mod typescript;
mod zod;
