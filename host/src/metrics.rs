//! What `/metrics` tells Prometheus. `docs/operations.md` has alerts for it.

use std::sync::LazyLock;

use anyhow::Result;
use prometheus::core::Collector;
use prometheus::{
    Gauge, GaugeVec, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry,
    TextEncoder,
};

use crate::node::zmq::ZmqState;
use crate::status::{Health, Report};
use crate::store::DiskUse;

const SECONDS: [f64; 11] = [
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0,
];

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
    pub fuel: IntCounterVec,
    pub rpc_seconds: HistogramVec,
    pub request_seconds: HistogramVec,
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
        Ok(Self {
            blocks: counter("blocks_total", "Blocks archived")?,
            transactions: counter("transactions_scanned_total", "Transactions in those blocks")?,
            kept_transactions: counter("transactions_kept_total", "Those that were archived")?,
            reorgs: counter(
                "reorgs_total",
                "Times that the node's chain left the archive's",
            )?,
            rejections: counter("rejections_total", "Mined outputs that the plugin rejected")?,
            fuel: add(&registry, IntCounterVec::new(fuel, &["call"])?)?,
            rpc_seconds: seconds(
                "rpc_duration_seconds",
                "Until the node's reply begins",
                "method",
            )?,
            request_seconds: seconds("request_duration_seconds", "Until a reply begins", "status")?,
            registry,
        })
    }

    pub fn render(&self, report: &Report, disk: DiskUse) -> Result<String> {
        let number = |value: Option<u32>| value.map(f64::from);
        let seconds = |milliseconds: Option<u64>| milliseconds.map(|it| it as f64 / 1000.0);
        let flag = |is: bool| Some(f64::from(u8::from(is)));
        let count = |count: usize| Some(count as f64);
        let Report {
            mempool, lag, zmq, ..
        } = report;
        let gauges = [
            (
                "healthy",
                "Whether /health answers 200",
                flag(report.status == Health::Ok),
            ),
            ("height", "The height that is served", number(report.height)),
            (
                "final_height",
                "The newest final block",
                number(report.final_height),
            ),
            (
                "node_height",
                "The node's height",
                number(report.node_height),
            ),
            ("lag_blocks", "Blocks behind the node", number(lag.blocks)),
            (
                "block_lag_seconds",
                "From learning of the latest tip to serving it",
                seconds(lag.block_ms),
            ),
            (
                "pending_lag_seconds",
                "The same for the latest pending transaction",
                seconds(lag.pending_ms),
            ),
            (
                "tip_age_seconds",
                "Since the time in the tip's header",
                report.tip_age_seconds.map(|it| it as f64),
            ),
            (
                "unverified_transactions",
                "Mined ones of which the node could not tell all that they spend",
                Some(report.unverified_transactions as f64),
            ),
            (
                "mempool_pending",
                "Pending transactions that are shown",
                count(mempool.pending),
            ),
            (
                "mempool_overflowing",
                "Those past MAX_PENDING",
                count(mempool.overflowing),
            ),
            (
                "mempool_set_aside",
                "Those that are unverified or failed",
                count(mempool.set_aside),
            ),
            (
                "mempool_age_seconds",
                "Since it was compared with the node's",
                seconds(mempool.age_ms),
            ),
            (
                "zmq_connected",
                "Whether ZMQ is connected",
                flag(zmq.state == ZmqState::Connected),
            ),
            (
                "subscribers",
                "Clients of /v1/events",
                count(report.subscribers),
            ),
            (
                "replaying",
                "Whether a swap or rebuild is under way",
                flag(report.replay.is_some()),
            ),
            (
                "backup_failing",
                "Whether the latest automatic backup failed",
                flag(report.backup_error.is_some()),
            ),
            (
                "disk_used_bytes",
                "The database's files",
                Some(disk.used as f64),
            ),
            (
                "disk_free_bytes",
                "What its file system has left",
                Some(disk.free as f64),
            ),
        ];

        let moment = registry()?;
        for (name, help, value) in gauges {
            if let Some(value) = value {
                add(&moment, Gauge::new(name, help)?)?.set(value);
            }
        }
        let plugin = GaugeVec::new(
            Opts::new("plugin_info", "The plugin that serves"),
            &["name", "version", "sha256"],
        )?;
        let labels = [
            &report.plugin.name,
            &report.plugin.version,
            &report.plugin.sha256,
        ];
        add(&moment, plugin)?.with_label_values(&labels).set(1.0);
        let families = [moment.gather(), self.registry.gather()].concat();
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
