//! Shows catching up and backfilling: a bar on a terminal, and a log line now and then elsewhere.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use memo_health::Shutdown;
use memo_index::{BackfillReport, Health, Index};
use tracing::info;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(200);
/// Rates are taken over this many samples, since blocks differ so much in size.
const RATE_SAMPLES: usize = 150;
/// Each with the time between its log lines. A backfill may take a day.
const CATCHING_UP: (&str, Duration) = ("catching up", Duration::from_secs(3));
const BACKFILLING: (&str, Duration) = ("filling in history", Duration::from_secs(10));

#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    height: u32,
    transactions: u64,
}

/// One stretch of fetching many blocks.
struct Stretch {
    label: &'static str,
    log_interval: Duration,
    bar: ProgressBar,
    first: Sample,
    recent: VecDeque<Sample>,
    logged: Sample,
}

pub fn show(index: &Index, bars: &MultiProgress, shutdown: &Shutdown) -> Result<()> {
    let (mut catch_up, mut backfill): (Option<Stretch>, Option<Stretch>) = (None, None);
    let mut announced_tip = None;
    while shutdown.sleep(SAMPLE_INTERVAL) {
        let report = index.status();
        let (Some(start), Some(node_height)) = (report.start_height, report.node_height) else {
            continue;
        };
        let now = Sample {
            at: Instant::now(),
            height: report.height.unwrap_or(start),
            transactions: report.transactions_scanned,
        };
        if report.status == Health::CatchingUp && now.height < node_height {
            let catch_up = catch_up.get_or_insert_with(|| Stretch::new(bars, CATCHING_UP, now));
            catch_up.update(now, node_height);
        } else if report.status == Health::Ok && report.hash != announced_tip {
            announced_tip = report.hash;
            let took = catch_up.take().map(Stretch::finish).unwrap_or_default();
            info!(
                "at the {}'s tip, height {}{took}",
                report.source.noun(),
                now.height
            );
        }
        match report.backfill.filter(|_| catch_up.is_none()) {
            Some(BackfillReport { from, to, height }) => {
                let now = Sample { height, ..now };
                let first = Sample {
                    height: from,
                    ..now
                };
                backfill
                    .get_or_insert_with(|| Stretch::new(bars, BACKFILLING, first))
                    .update(now, to);
            }
            None if report.backfill.is_none() => {
                backfill
                    .take()
                    .map(Stretch::finish)
                    .inspect(|took| info!("history is whole from height {start}{took}"));
            }
            None => {}
        }
    }
    Ok(())
}

impl Stretch {
    fn new(
        bars: &MultiProgress,
        (label, log_interval): (&'static str, Duration),
        first: Sample,
    ) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("a valid template");
        Self {
            label,
            log_interval,
            bar: bars.add(ProgressBar::no_length().with_style(style)),
            first,
            recent: VecDeque::new(),
            logged: first,
        }
    }

    fn update(&mut self, now: Sample, end: u32) {
        self.recent.push_back(now);
        if self.recent.len() > RATE_SAMPLES {
            self.recent.pop_front();
        }
        let line = format!("{}: {}", self.label, describe(self.recent[0], now, end));
        if !self.bar.is_hidden() {
            let done = |height: u32| u64::from(height.saturating_sub(self.first.height));
            self.bar.set_length(done(end));
            self.bar.set_position(done(now.height));
            self.bar.set_message(line);
        } else if now.at - self.logged.at >= self.log_interval {
            info!("{line}");
            self.logged = now;
        }
    }

    /// Returns the end of a log line.
    fn finish(self) -> String {
        self.bar.finish_and_clear();
        format!(", after {}", HumanDuration(self.first.at.elapsed()))
    }
}

fn describe(earlier: Sample, now: Sample, end: u32) -> String {
    let position = format!("height {} of {end}", now.height);
    if now.height <= earlier.height {
        return position;
    }
    let seconds = (now.at - earlier.at).as_secs_f64();
    let block_rate = f64::from(now.height - earlier.height) / seconds;
    let transaction_rate = (now.transactions - earlier.transactions) as f64 / seconds;
    let left = Duration::from_secs_f64(f64::from(end - now.height) / block_rate);
    format!(
        "{position}, {} blocks/s, {} tx/s, {:#} left",
        HumanCount(block_rate.round() as u64),
        HumanCount(transaction_rate as u64),
        HumanDuration(left)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_height_rate_and_time_left() {
        let at = Instant::now();
        let sample = |seconds, height, transactions| Sample {
            at: at + Duration::from_secs(seconds),
            height,
            transactions,
        };
        assert_eq!(
            describe(sample(0, 1000, 0), sample(10, 2000, 500_000), 32_000),
            "height 2000 of 32000, 100 blocks/s, 50,000 tx/s, 5m left"
        );
        let stalled = sample(0, 7, 0);
        assert_eq!(describe(stalled, stalled, 9), "height 7 of 9");
    }
}
