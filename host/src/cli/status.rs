//! `memo-host status`

use anyhow::Result;
use clap::Args;
use memo_index::{Command, Message, Report};
use serde::Serialize;
use serde_json::json;

use super::console;
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    /// Print the JSON of /v1/status
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result<()> {
    let mut json = String::new();
    console::execute(&settings.data_dir, Command::Status, &mut |message| {
        if let Message::Output(text) = message {
            json += &text;
        }
        Ok(())
    })?;
    let report: Report = serde_json::from_str(&json)?;
    if arguments.json {
        return super::print(&serde_json::to_string_pretty(&report)?);
    }
    let plugin = &report.plugin;
    let rows = [
        ("status", report.reason.clone().unwrap_or("ok".into())),
        ("network", or_unknown(report.network)),
        ("height", or_unknown(report.height)),
        ("hash", or_unknown(report.hash)),
        ("final height", or_unknown(report.final_height)),
        ("node height", or_unknown(report.node_height)),
        ("start height", or_unknown(report.start_height)),
        (
            "backfill",
            or_unknown(report.backfill.map(|it| {
                let failure = report.backfill_error.map(|reason| format!("; {reason}"));
                format!(
                    "at {} of {} to {}{}",
                    it.height,
                    it.from,
                    it.to,
                    failure.unwrap_or_default()
                )
            })),
        ),
        ("source", name_of(report.source)),
        ("peers", or_unknown(report.peers)),
        ("unverified", report.unverified_transactions.to_string()),
        ("zmq", name_of(report.zmq.state)),
        (
            "mempool",
            format!(
                "{}, {} pending",
                name_of(report.mempool.state),
                report.mempool.pending
            ),
        ),
        ("block lag", in_milliseconds(report.lag.block_ms)),
        ("pending lag", in_milliseconds(report.lag.pending_ms)),
        ("subscribers", report.subscribers.to_string()),
        ("plugin", plugin.to_string()),
        ("plugin sha256", plugin.sha256.clone()),
        (
            "replay",
            or_unknown(report.replay.map(|it| {
                let doing = it.scanning.map_or("", |_| "scanning ");
                let height = or_unknown(it.scanning.or(it.height));
                format!(
                    "{} with {}, {doing}at height {height}",
                    name_of(it.purpose),
                    it.plugin
                )
            })),
        ),
    ];
    let lines = rows.map(|(label, value)| format!("{label:<14}{value}"));
    super::print(&lines.join("\n"))
}

/// As JSON has it.
fn name_of(state: impl Serialize) -> String {
    or_unknown(json!(state).as_str())
}

fn in_milliseconds(lag: Option<u64>) -> String {
    or_unknown(lag.map(|lag| format!("{lag} ms")))
}

fn or_unknown(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
