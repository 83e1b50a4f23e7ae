//! Admits runs, drives them, recovers them and tells viewers about them.
//!
//! All state that matters is in the store. A thread is changed only through a `ThreadTx`, and what follows from a
//! change (events for viewers, a task for a new run, a signal for a stopped one) is derived from the committed head
//! in one place. So a run that was just admitted and one that was found after a crash start in the same way.
//!
//! This crate knows nothing of HTTP or of any wire format. It is internal to Everthread, with no stable API.

mod access;
mod api;
mod background;
mod catalog;
mod cluster;
mod ctx;
mod error;
mod graph;
mod hooks;
mod live;
mod load;
mod memory;
mod observe;
pub mod operator;
pub mod quota;
mod run;
mod thread;
mod tools;
mod work;

pub use self::{
    access::{
        ApiKey, Authenticated, Caller, Credentials, Digest, Policy, Proof, ProofSource, Revocation, Session, SessionId,
        fresh_secret,
    },
    api::{
        Accepted, Approved, Dedupe, Download, Engine, Erased, Follow, ForActivity, ForAssist, ForDelete, ForRead,
        ForUpdate, HeldBudget, Idempotency, IfBusy, IfRunning, Input, Listed, LiveRun, MayRead, MemoryQuery,
        NewSchedule, NewThread, OnDisconnect, PendingInterrupt, Played, Redo, Rejoined, Run, RunOptions, RunStream,
        SegmentView, Span, Submission, Supersedes, ThreadHandle, TimelinePage, TimelineQuery, TrialEngine, Watch,
    },
    catalog::{Agent, Catalog, CheckedTool, NativeTool, Output, ToolError, Toolbox},
    error::{Error, Result},
    graph::Action as GraphAction,
    live::{StreamGroup, Streams},
    load::{Code, Parts, Servers, problems_with_sign_in},
    quota::Reservation,
    thread::{Keep, ModelRequest, Playback, StandIn, Viewer},
};
pub use everthread_store::{
    FeedbackFilter, Found, JobFilter, MessageFilter, Page, Phase, RunFilter, ThreadFilter, UsageFilter,
};
