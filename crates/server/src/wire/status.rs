//! A thread's status as the routes under `/threads` give it.

use everthread_core::{
    run::{Outcome, Trigger},
    thread::{State, Thread},
};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Idle,
    Busy,
    Interrupted,
}

impl Status {
    pub(crate) fn of(thread: &Thread) -> Self {
        match thread.state {
            State::Running(_) => Self::Busy,
            State::Settled(Outcome::Parked(Trigger::AwaitedInput)) => Self::Idle,
            State::Settled(Outcome::Cancelled | Outcome::Parked(_)) => Self::Interrupted,
            State::Fresh | State::Settled(_) => Self::Idle,
        }
    }
}
