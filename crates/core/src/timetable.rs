//! When a schedule ticks: a cron expression in a time zone.

use croner::{
    Cron, CronComponent, CronError, YEAR_UPPER_LIMIT,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::tz::TimeZone;

use crate::time::Micros;

const MAX_CRON_BYTES: usize = 256;
/// Between two years whose February has a fifth Monday, across a century that has no leap day.
const LONGEST_GAP_YEARS: i16 = 40;

pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
}

/// Each message completes a sentence that begins with the name of what is wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimetableError {
    #[error("is not a cron expression: {0}")]
    Cron(String),
    #[error("names a time that never comes")]
    Never,
    #[error("is not a time zone")]
    Zone,
}

impl Timetable {
    pub const DEFAULT_ZONE: &str = "UTC";

    /// `cron` has five fields, or six that begin with the seconds. `zone` is an IANA name.
    pub fn parse(cron: &str, zone: &str) -> Result<Self, TimetableError> {
        if cron.len() > MAX_CRON_BYTES {
            return Err(TimetableError::Cron(format!("it is longer than {MAX_CRON_BYTES} bytes")));
        }
        // A time of day ticks once on the night that lacks it or has it twice. An interval just keeps its pace.
        let parser = CronParser::builder()
            .seconds(Seconds::Optional)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        let cron = parser.build().parse(cron.trim()).map_err(|error| TimetableError::Cron(cause(cron, error)))?;
        let zone = TimeZone::get(zone.trim()).ok().filter(|zone| !zone.is_unknown());
        Ok(Self { cron, zone: zone.ok_or(TimetableError::Zone)? })
    }

    /// The first tick that is later than `time`.
    pub fn next_after(&self, time: Micros) -> Result<Micros, TimetableError> {
        let whole_second = Micros(time.seconds().0 * 1_000_000).timestamp().to_zoned_datetime(self.zone.clone());
        // Left to itself, the search for a time that never comes goes on for three thousand years.
        let (mut cron, year) = (self.cron.clone(), whole_second.year());
        cron.pattern.years = CronComponent::new(1, YEAR_UPPER_LIMIT as u16, 0, 0);
        cron.pattern.years.parse(&format!("{year}-{}", year + LONGEST_GAP_YEARS)).map_err(|_| TimetableError::Never)?;
        let next = cron.find_next_occurrence(&whole_second, false).map_err(|_| TimetableError::Never)?;
        Ok(Micros(next.timestamp().as_microsecond()))
    }

    pub fn ticks_within_a_minute(&self) -> bool {
        (0..60).filter(|second| self.cron.pattern.second_match(*second).unwrap_or(false)).count() > 1
    }
}

impl TimetableError {
    /// The key that is wrong, in the front matter and on the API.
    pub fn key(&self) -> &'static str {
        if *self == Self::Zone { "timezone" } else { "cron" }
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::Cron(_) => r#"write minute, hour, day, month and weekday, as in "0 7 * * *"; seconds may come first"#,
            Self::Never => "check that the month has that day",
            Self::Zone => "write an IANA name, such as Europe/Oslo or UTC",
        }
    }
}

fn cause(cron: &str, error: CronError) -> String {
    match error {
        _ if !cron.contains('@') && !(5..=6).contains(&cron.split_whitespace().count()) => {
            "it must have five or six fields".into()
        }
        CronError::InvalidPattern(cause) | CronError::IllegalCharacters(cause) | CronError::ComponentError(cause) => {
            cause.trim_end_matches('.').into()
        }
        other => other.to_string(),
    }
}
