//! The counters and histograms of `/metrics`.

use std::sync::LazyLock;

use anyhow::Result;
use prometheus::core::Collector;
use prometheus::{
    CounterVec, GaugeVec, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGaugeVec,
    Opts, Registry, TextEncoder,
};

const SECONDS: [f64; 11] = [
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0,
];

pub const METRICS_CONTENT_TYPE: &str = prometheus::TEXT_FORMAT;

pub static METRICS: LazyLock<Metrics> =
    LazyLock::new(|| Metrics::new().expect("the metrics' names are valid"));

/// What is counted as it happens. The rest is read from the status when asked for.
pub struct Metrics {
    registry: Registry,
    pub blocks: IntCounter,
    pub transactions: IntCounter,
    pub kept_transactions: IntCounter,
    pub reorgs: IntCounter,
    pub rejections: IntCounter,
    pub cached_replies: IntCounter,
    pub computed_replies: IntCounter,
    pub fuel: IntCounterVec,
    pub rpc_seconds: HistogramVec,
    pub request_seconds: HistogramVec,
    pub(crate) stage_seconds: CounterVec,
    pub(crate) stage_wait_seconds: CounterVec,
    pub(crate) stage_queue: IntGaugeVec,
}

/// A gauge's value at this moment.
pub struct GaugeValue<'a> {
    pub name: &'a str,
    pub help: &'a str,
    pub labels: &'a [(&'a str, &'a str)],
    pub value: f64,
}

impl Metrics {
    fn new() -> Result<Self> {
        let registry = registry()?;
        let counter = |name, help| add(&registry, IntCounter::new(name, help)?);
        let seconds = |name, help, label| {
            let options = HistogramOpts::new(name, help).buckets(SECONDS.into());
            add(&registry, HistogramVec::new(options, &[label])?)
        };
        let fuel = Opts::new("plugin_fuel_total", "Fuel that plugins have used");
        let by_stage = |name, help| {
            add(
                &registry,
                CounterVec::new(Opts::new(name, help), &["stage"])?,
            )
        };
        let queue = Opts::new("stage_queue", "What waits for a stage, or is in it");
        Ok(Self {
            blocks: counter("blocks_total", "Blocks archived")?,
            transactions: counter("transactions_scanned_total", "Transactions in those blocks")?,
            kept_transactions: counter("transactions_kept_total", "Transactions archived")?,
            reorgs: counter(
                "reorgs_total",
                "Times that the node's chain left the archive's",
            )?,
            rejections: counter("rejections_total", "Mined outputs that the plugin rejected")?,
            cached_replies: counter(
                "replies_cached_total",
                "Replies of the plugin that were served again",
            )?,
            computed_replies: counter(
                "replies_computed_total",
                "Replies that the plugin was asked for",
            )?,
            fuel: add(&registry, IntCounterVec::new(fuel, &["call"])?)?,
            rpc_seconds: seconds(
                "rpc_duration_seconds",
                "Until the node's reply begins",
                "method",
            )?,
            request_seconds: seconds("request_duration_seconds", "Until a reply begins", "status")?,
            stage_seconds: by_stage("stage_seconds_total", "Time that a stage has been at work")?,
            stage_wait_seconds: by_stage(
                "stage_wait_seconds_total",
                "Time for which a stage has held up another",
            )?,
            stage_queue: add(&registry, IntGaugeVec::new(queue, &["stage"])?)?,
            registry,
        })
    }

    /// The counters, and these gauges, in Prometheus's text format.
    pub fn render(&self, gauges: &[GaugeValue]) -> Result<String> {
        let current = registry()?;
        for reading in gauges {
            let (names, values): (Vec<_>, Vec<_>) = reading.labels.iter().copied().unzip();
            let gauge = GaugeVec::new(Opts::new(reading.name, reading.help), &names)?;
            (add(&current, gauge)?.with_label_values(&values)).set(reading.value);
        }
        let families = [current.gather(), self.registry.gather()].concat();
        Ok(TextEncoder::new().encode_to_string(&families)?)
    }
}

fn registry() -> Result<Registry> {
    Ok(Registry::new_custom(Some("memo".into()), None)?)
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: C) -> Result<C> {
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}
