//! Every metric. Each is a fixed set of atomics, so memory stays flat whether or not anybody scrapes.
//!
//! A label's value must come from the app's own files or from a fixed list, never from a client or a model.

use std::{collections::HashSet, sync::LazyLock};

use parking_lot::Mutex;
use prometheus::{
    CounterVec, Gauge, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
    core::Collector,
};

/// In seconds, for what waits on a model or on users' code.
const SLOW: &[f64] = &[0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 180.0, 600.0];
/// In seconds, for what waits on a disk or a database.
const QUICK: &[f64] = &[0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0];
/// An MCP server names its own tools, and may do so anew for each user.
const MAX_TOOL_NAMES: usize = 500;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub struct Metrics {
    pub active_runs: IntGauge,
    pub queued_messages: IntGauge,
    pub viewers: IntGauge,
    pub finished_runs: IntCounterVec,
    pub run_seconds: HistogramVec,
    pub first_token_seconds: HistogramVec,
    pub model_seconds: HistogramVec,
    pub tokens: IntCounterVec,
    pub cost: CounterVec,
    pub budget_refusals: IntCounterVec,
    pub tool_seconds: HistogramVec,
    pub store_seconds: HistogramVec,
    pub store_failures: IntCounterVec,
    pub oldest_due_job_seconds: Gauge,
    pub deliveries: IntCounterVec,
    pub ticks: IntCounterVec,
    pub expired_threads: IntCounter,
    pub erased_users: IntCounter,
    tool_names: Mutex<HashSet<String>>,
    registry: Registry,
}

impl Metrics {
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    fn new() -> Self {
        let registry = Registry::new();
        let opts = |name: &str, help: &str| Opts::new(name, help).namespace("everthread");
        let gauge = |name, help| register(&registry, IntGauge::with_opts(opts(name, help)));
        let counter = |name, help, labels: &[&str]| register(&registry, IntCounterVec::new(opts(name, help), labels));
        let total = |name, help| register(&registry, IntCounter::with_opts(opts(name, help)));
        let histogram = |name, help, labels: &[&str], buckets: &[f64]| {
            let opts = HistogramOpts::from(opts(name, help)).buckets(buckets.to_vec());
            register(&registry, HistogramVec::new(opts, labels))
        };
        Self {
            active_runs: gauge("runs_active", "Runs that this server is working on"),
            queued_messages: gauge("messages_queued", "Messages that wait for those runs"),
            viewers: gauge("viewers", "Clients that follow a run or a thread"),
            finished_runs: counter("runs_finished_total", "Runs that have ended", &["agent", "outcome"]),
            run_seconds: histogram("run_duration_seconds", "How long a run took", &["agent", "outcome"], SLOW),
            first_token_seconds: histogram(
                "time_to_first_token_seconds",
                "From asking a model to the first piece of its reply",
                &["provider", "model"],
                SLOW,
            ),
            model_seconds: histogram(
                "model_call_duration_seconds",
                "How long a model call took, with its retries",
                &["provider", "model", "status"],
                SLOW,
            ),
            tokens: counter("tokens_total", "Tokens, as providers count them", &["provider", "model", "kind"]),
            cost: register(
                &registry,
                CounterVec::new(opts("cost_total", "What model calls have cost"), &["provider", "model"]),
            ),
            budget_refusals: counter("budget_refusals_total", "Turns and model calls that a budget refused", &["per"]),
            tool_seconds: histogram("tool_duration_seconds", "How long a tool call took", &["tool", "status"], SLOW),
            store_seconds: histogram("store_duration_seconds", "How long the store took", &["operation"], QUICK),
            store_failures: counter("store_failures_total", "Failed commits and reads", &["operation", "reason"]),
            oldest_due_job_seconds: register(
                &registry,
                Gauge::with_opts(opts(
                    "oldest_due_job_seconds",
                    "How long the job that has waited longest has been due",
                )),
            ),
            deliveries: counter("deliveries_total", "Attempts to deliver an event", &["receiver", "outcome"]),
            ticks: counter("schedule_ticks_total", "Ticks of schedules", &["outcome"]),
            expired_threads: total("threads_expired_total", "Threads that retention has deleted"),
            erased_users: total("users_erased_total", "Users who have been erased"),
            tool_names: Mutex::default(),
            registry,
        }
    }

    /// The label for a tool that exists: its name, unless too many have been seen.
    pub fn tool_label<'a>(&self, name: &'a str) -> &'a str {
        let mut names = self.tool_names.lock();
        let has_place = names.contains(name) || (names.len() < MAX_TOOL_NAMES && names.insert(name.into()));
        if has_place { name } else { "(other)" }
    }

    /// In the Prometheus text format.
    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("gathered metrics can be written")
    }
}

fn register<M: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("names and buckets are valid");
    registry.register(Box::new(metric.clone())).expect("names are distinct");
    metric
}

/// One holder's part of a gauge, taken off again when dropped.
pub struct Share {
    gauge: &'static IntGauge,
    amount: i64,
}

impl Share {
    pub fn of(gauge: &'static IntGauge, amount: usize) -> Self {
        let mut share = Self { gauge, amount: 0 };
        share.set(amount);
        share
    }

    pub fn set(&mut self, amount: usize) {
        let amount = i64::try_from(amount).unwrap_or(i64::MAX);
        self.gauge.add(amount - std::mem::replace(&mut self.amount, amount));
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}
