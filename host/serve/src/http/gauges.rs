//! The status as Prometheus gauges. `docs/operations.md` has alerts for them.

use anyhow::Result;
use memo_health::{GaugeValue, METRICS};
use memo_index::{DiskUse, Health, Report, ZmqState};

pub fn render(report: &Report, disk: DiskUse) -> Result<String> {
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
            "From learning of the latest pending transaction to serving it",
            seconds(lag.pending_ms),
        ),
        (
            "tip_age_seconds",
            "Since the time in the tip's header",
            report.tip_age_seconds.map(|it| it as f64),
        ),
        (
            "unverified_transactions",
            "Mined transactions with an unknown spent output",
            Some(report.unverified_transactions as f64),
        ),
        (
            "mempool_pending",
            "Pending transactions that are shown",
            count(mempool.pending),
        ),
        (
            "mempool_overflowing",
            "Pending transactions past MAX_PENDING",
            count(mempool.overflowing),
        ),
        (
            "mempool_set_aside",
            "Pending transactions that are unverified or failed",
            count(mempool.set_aside),
        ),
        (
            "mempool_age_seconds",
            "Since the mempool was compared with the node's",
            seconds(mempool.age_ms),
        ),
        (
            "zmq_connected",
            "Whether ZMQ is connected",
            flag(zmq.state == ZmqState::Connected),
        ),
        (
            "peers",
            "Peers that have told their chain",
            report.peers.and_then(count),
        ),
        (
            "backfill_blocks",
            "Older blocks that are yet to be served",
            number(Some(report.backfill.map_or(0, |it| it.to + 1 - it.height))),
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
            "Free space on the database's file system",
            Some(disk.free as f64),
        ),
    ];

    let known = gauges.into_iter().filter_map(|(name, help, value)| {
        Some(GaugeValue {
            name,
            help,
            labels: &[],
            value: value?,
        })
    });
    let labels = [
        ("name", &*report.plugin.name),
        ("version", &report.plugin.version),
        ("sha256", &report.plugin.sha256),
    ];
    let plugin = GaugeValue {
        name: "plugin_info",
        help: "The plugin that serves",
        labels: &labels,
        value: 1.0,
    };
    METRICS.render(&Vec::from_iter(known.chain([plugin])))
}
