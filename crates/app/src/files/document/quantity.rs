//! Reads values that have a unit.

use std::{ops::RangeInclusive, time::Duration};

use super::Field;

/// Timers count milliseconds, and overflow after a few years.
const DURATIONS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(365 * 24);
/// For what is counted in dates, and sets no timer.
const PERIODS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(100 * 366 * 24);
const SIZES: RangeInclusive<f64> = 1.0..=(1 << 30) as f64;
const SIZE_UNITS: [(&str, u32); 8] = [
    ("", 1),
    ("B", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
];

impl Field<'_> {
    pub(crate) fn duration(self) -> Option<Duration> {
        let (wanted, help) = ("a duration", r#"write a number with its unit, such as "500ms", "15s", "10m" or "2h""#);
        match humantime::parse_duration(&self.scalar(wanted, help)?) {
            Ok(duration) if DURATIONS.contains(&duration) => Some(duration),
            Ok(_) | Err(humantime::DurationError::NumberOverflow) => self.out_of_range(r#""1ms" to "365d""#),
            Err(_) => self.must_be(wanted, help),
        }
    }

    /// How long something is kept.
    pub(crate) fn period(self) -> Option<Duration> {
        let (wanted, help) = ("a duration", r#"write a number with its unit, such as "90d" or "7y""#);
        let text = self.scalar(wanted, help)?;
        match humantime::parse_duration(&text) {
            Ok(Duration::ZERO) => self.reject(
                format!("`{}` is zero, which would keep nothing", self.key()),
                "to keep everything, leave the key out",
            ),
            Ok(_) if text.trim_end().strip_suffix('m').is_some_and(|rest| !rest.ends_with(char::is_alphabetic)) => {
                self.reject("`m` may be minutes or months", r#"write the unit out, as in "3 months" or "3 minutes""#)
            }
            Ok(period) if PERIODS.contains(&period) => Some(period),
            Ok(_) | Err(humantime::DurationError::NumberOverflow) => self.out_of_range(r#""1ms" to "100y""#),
            Err(_) => self.must_be(wanted, help),
        }
    }

    /// In bytes.
    pub(crate) fn size(self) -> Option<usize> {
        let (wanted, help) = ("a size", r#"write a number of bytes, or one with a unit, such as "512KiB" or "8MiB""#);
        match parse_size(&self.scalar(wanted, help)?) {
            Some(bytes) if SIZES.contains(&bytes) => Some(bytes as usize),
            Some(_) => self.out_of_range(r#"1 to "1GiB""#),
            None => self.must_be(wanted, help),
        }
    }

    fn out_of_range<T>(self, range: &str) -> Option<T> {
        self.reject(format!("`{}` is out of range", self.key()), format!("use a value from {range}"))
    }
}

fn parse_size(text: &str) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, factor) = SIZE_UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    Some(number.trim().parse::<f64>().ok()? * f64::from(*factor))
}
