//! The results, as a Markdown table.

use std::fmt;

use indicatif::HumanFloatCount;
use itertools::Itertools;

#[derive(Default)]
pub struct Table(Vec<Row>);

pub struct Row {
    name: String,
    unit: &'static str,
    runs: Runs,
    baseline: Option<(String, Runs)>,
    target: Option<Target>,
}

/// Ascending.
struct Runs(Vec<f64>);

/// For the median, or for its ratio to the baseline's.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    RatioAtLeast(f64),
    RatioAtMost(f64),
}

impl Table {
    pub fn add(
        &mut self,
        name: impl Into<String>,
        unit: &'static str,
        runs: impl IntoIterator<Item = f64>,
    ) -> &mut Row {
        self.0.push_mut(Row {
            name: name.into(),
            unit,
            runs: Runs::new(runs),
            baseline: None,
            target: None,
        })
    }
}

impl Row {
    pub fn beside(&mut self, name: &str, runs: impl IntoIterator<Item = f64>) -> &mut Self {
        self.baseline = Some((name.into(), Runs::new(runs)));
        self
    }

    pub fn target(&mut self, target: Target) {
        self.target = Some(target);
    }

    fn ratio(&self) -> Option<f64> {
        let (_, baseline) = self.baseline.as_ref()?;
        Some(self.runs.median() / baseline.median())
    }

    fn verdict(&self, target: Target) -> String {
        let figure = self.runs.median();
        let ratio = || self.ratio().expect("a ratio needs a baseline");
        let (sign, bound, unit, is_met) = match target {
            Target::AtLeast(bound) => ('≥', bound, self.unit, figure >= bound),
            Target::AtMost(bound) => ('≤', bound, self.unit, figure <= bound),
            Target::RatioAtLeast(bound) => ('≥', bound, "times", ratio() >= bound),
            Target::RatioAtMost(bound) => ('≤', bound, "times", ratio() <= bound),
        };
        let verdict = if is_met { "met" } else { "**missed**" };
        format!("{sign} {} {unit}: {verdict}", HumanFloatCount(bound))
    }

    fn cells(&self) -> [String; 5] {
        let baseline = (self.baseline.as_ref())
            .map(|(name, runs)| format!("{name}: {} {}", number(runs.median()), self.unit));
        let range = match self.runs.0[..] {
            [lowest, .., highest] => format!(" ({} to {})", number(lowest), number(highest)),
            _ => String::new(),
        };
        [
            Some(self.name.clone()),
            Some(format!(
                "{} {}{range}",
                number(self.runs.median()),
                self.unit
            )),
            baseline,
            self.ratio().map(|ratio| format!("{ratio:.2}")),
            self.target.map(|target| self.verdict(target)),
        ]
        .map(Option::unwrap_or_default)
    }
}

impl Runs {
    fn new(runs: impl IntoIterator<Item = f64>) -> Self {
        Self(runs.into_iter().sorted_by(f64::total_cmp).collect())
    }

    fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }
}

fn number(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => HumanFloatCount(value.round()).to_string(),
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = ["Measure", "Figure", "Baseline", "Ratio", "Target"];
        let mut lines = vec![heading.map(String::from)];
        lines.extend(self.0.iter().map(Row::cells));
        let widths = [0, 1, 2, 3, 4].map(|column| {
            let lengths = lines.iter().map(|cells| cells[column].chars().count());
            lengths.max().unwrap_or_default()
        });
        lines.insert(1, widths.map(|width| "-".repeat(width)));
        for cells in lines {
            for (cell, width) in cells.iter().zip(widths) {
                write!(f, "| {cell:<width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}
