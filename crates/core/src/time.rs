//! One instant type, and the three units in which the protocols show it.

use std::{
    ops::{Add, Sub},
    time::{Duration, SystemTime},
};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// An instant, as microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Micros(pub i64);

/// An instant, as milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Millis(pub i64);

/// An instant, as seconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Seconds(pub i64);

impl Micros {
    /// The length of a day in UTC.
    pub const DAY: i64 = 86_400_000_000;

    /// The end of a wait that no time ends.
    pub const NEVER: Self = Self(i64::MAX);

    /// The system clock. The rules in this crate never call it; they are handed the time.
    pub fn now() -> Self {
        Self::default() + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    /// Reads ISO 8601: an instant with its offset, or a day, which stands for its beginning in UTC.
    pub fn from_iso(text: &str) -> Option<Self> {
        let micros = match Date::strptime("%F", text) {
            Ok(day) => day.duration_since(Date::constant(1970, 1, 1)).as_micros().try_into().ok()?,
            Err(_) => text.parse::<jiff::Timestamp>().ok()?.as_microsecond(),
        };
        Some(Self(micros))
    }

    pub fn millis(self) -> Millis {
        Millis(self.0 / 1_000)
    }

    pub fn seconds(self) -> Seconds {
        Seconds(self.0 / 1_000_000)
    }

    /// ISO 8601 in UTC with milliseconds: `2026-01-31T09:30:00.000Z`.
    pub fn iso(self) -> String {
        format!("{:.3}", self.timestamp())
    }

    /// The day in UTC: `2026-01-31`.
    pub fn date(self) -> String {
        self.timestamp().strftime("%F").to_string()
    }

    /// How long after `earlier` this is; zero if it is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub(crate) fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_microsecond(self.0).unwrap_or(jiff::Timestamp::MAX)
    }
}

impl Add<Duration> for Micros {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Micros {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}
