//! Measured figures, and how they are shown.

mod chart;
mod table;

pub(crate) use self::{chart::chart, table::table};
use crate::servers::Rival;

pub(crate) struct Row {
    label: String,
    unit: Unit,
    readings: Readings<f64>,
    targets: Vec<Target>,
}

pub(crate) struct Readings<T> {
    everthread: T,
    pub(crate) rivals: Vec<(Rival, T)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Seconds,
    Bytes,
    Count,
    /// A count that need not be whole.
    Rate,
}

/// What Everthread's reading should be. All but the first are upper bounds.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// The rival's, multiplied by this.
    Times(f64, Rival),
    /// The rival's, divided by this.
    Fraction(f64, Rival),
    /// An earlier reading of its own, multiplied by the factor.
    Growth {
        from: f64,
        factor: f64,
    },
    /// Another reading of its own, which may be zero, plus the margin.
    Excess {
        over: f64,
        margin: f64,
    },
}

impl Row {
    pub(crate) fn new(
        label: impl Into<String>,
        unit: Unit,
        readings: Readings<f64>,
        targets: impl IntoIterator<Item = Target>,
    ) -> Self {
        Self { label: label.into(), unit, readings, targets: targets.into_iter().collect() }
    }
}

impl<T> Readings<T> {
    pub(crate) fn alone(everthread: T) -> Self {
        Self { everthread, rivals: Vec::new() }
    }

    pub(crate) fn map<U>(&self, part: impl Fn(&T) -> U) -> Readings<U> {
        let rivals = self.rivals.iter().map(|(rival, reading)| (*rival, part(reading))).collect();
        Readings { everthread: part(&self.everthread), rivals }
    }

    fn of(&self, rival: Rival) -> Option<&T> {
        self.rivals.iter().find(|(other, _)| *other == rival).map(|(_, reading)| reading)
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1.0 => format!("{} ms", rounded(value * 1e3)),
            Self::Seconds => format!("{} s", rounded(value)),
            Self::Bytes if value < 1e5 => format!("{} kB", rounded(value / 1e3)),
            Self::Bytes => format!("{} MB", rounded(value / 1e6)),
            Self::Count => value.to_string(),
            Self::Rate => rounded(value),
        }
    }
}

fn rounded(value: f64) -> String {
    let decimals = match value {
        100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

pub(crate) fn thousands(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}
