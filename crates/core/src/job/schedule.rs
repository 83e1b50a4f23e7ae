//! A run that starts by itself, again and again.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    id::{RouteKey, RunId, ThreadId},
    json::Object,
    time::Micros,
    timetable::{Timetable, TimetableError},
    user::User,
};

/// It is stored as a job, whose id is the schedule's and which is due at the next tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub route: RouteKey,
    pub cron: String,
    pub timezone: String,
    /// As a request would give it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    /// With `None`, each run gets a new thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadId>,
    /// Whom its runs act as.
    pub user: User,
    /// `None` for one in the front matter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub maker: Option<Maker>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_run: Option<RunId>,
}

/// What is kept of the request that added a schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Maker {
    /// What the app's middleware said of it.
    pub context: Object,
    pub claims: Object,
    /// The schedule ends with this. `None` for a credential that is meant to be short-lived.
    pub credential: Option<MakersCredential>,
    /// Since when ticks have found that the app lacks the token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_since: Option<Micros>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MakersCredential {
    /// An API key, by its id.
    Key(String),
    /// A token in the app's settings, by its digest.
    Token(String),
}

impl Schedule {
    pub const ID_PREFIX: &str = "schedule_";

    pub fn timetable(&self) -> Result<Timetable, TimetableError> {
        Timetable::parse(&self.cron, &self.timezone)
    }

    pub fn next_after(&self, time: Micros) -> Result<Micros, TimetableError> {
        self.timetable()?.next_after(time)
    }

    pub fn credential(&self) -> Option<&MakersCredential> {
        self.maker.as_ref()?.credential.as_ref()
    }
}
