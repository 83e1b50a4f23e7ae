//! The records that more than one part of the server shows: `/api`, `ctx`, the app's events and the commands.
//!
//! It is a crate of its own because these must show the very same records, and none may know the others. It only
//! converts: no I/O, no rules. Internal to Everthread, with no stable API.

mod budget;
mod decision;
mod event;
mod feedback;
mod handover;
mod interrupt;
mod job;
mod message;
mod run;
pub mod schema;
mod status;
mod timeline;
mod usage;

pub use self::{
    budget::BudgetView,
    decision::{Decision, RecordedDecision, choice_name},
    event::{AnsweredInterrupt, EventView},
    feedback::ListedFeedback,
    handover::{Handover, RequestedHandover},
    interrupt::{Detail, DisplayView, InterruptView, ListedInterrupt, Pending, resume_key},
    job::{JobView, ScheduleView},
    message::{Message, role_name, tool_status},
    run::{RunView, error_code},
    status::ThreadStatus,
    timeline::TimedTurn,
    usage::{Usage, UsageGroup},
};
