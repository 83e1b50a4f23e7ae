//! The first-token, idle and total time-outs of one attempt.

use std::{pin::Pin, time::Duration};

use everthread_app::Timeouts;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::failure::Failure;

/// Keeps a time-out that means "never" from overflowing the clock.
const LONGEST: Duration = Duration::from_hours(24 * 365);

/// One timer serves a whole reply. Output only notes the time; a timer that then rings early is set again.
pub(crate) struct Deadline {
    timeouts: Timeouts,
    started: Instant,
    last_output: Option<Instant>,
    timer: Pin<Box<Sleep>>,
}

impl Deadline {
    pub(crate) fn start(timeouts: Timeouts) -> Self {
        let started = Instant::now();
        let timer = Box::pin(sleep_until(after(started, timeouts.first_token.min(timeouts.total))));
        Self { timeouts, started, last_output: None, timer }
    }

    pub(crate) fn saw_output(&mut self) {
        self.last_output = Some(Instant::now());
        if self.due() < self.timer.deadline() {
            self.set_timer();
        }
    }

    /// Waits for `work` unless a time-out passes first.
    pub(crate) async fn limit<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                // The timer comes first, or an endless flow of keep-alives could starve it.
                biased;
                () = &mut self.timer => {}
                outcome = &mut work => return Ok(outcome),
            }
            if self.due() <= self.timer.deadline() {
                return Err(self.expiry());
            }
            self.set_timer();
        }
    }

    fn set_timer(&mut self) {
        let due = self.due();
        self.timer.as_mut().reset(due);
    }

    fn due(&self) -> Instant {
        let silence = match self.last_output {
            Some(output) => after(output, self.timeouts.idle),
            None => after(self.started, self.timeouts.first_token),
        };
        silence.min(self.end())
    }

    fn end(&self) -> Instant {
        after(self.started, self.timeouts.total)
    }

    fn expiry(&self) -> Failure {
        let Timeouts { first_token, idle, total, .. } = self.timeouts;
        Failure::outage(match self.last_output {
            _ if self.due() == self.end() => format!("the reply was not finished within {total:?}"),
            Some(_) => format!("the reply stalled for {idle:?}"),
            None => format!("no output within {first_token:?}"),
        })
    }
}

fn after(instant: Instant, span: Duration) -> Instant {
    instant + span.min(LONGEST)
}
