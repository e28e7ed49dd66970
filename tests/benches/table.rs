//! The results, as a Markdown table.

use std::fmt;

use indicatif::HumanFloatCount;

#[derive(Default)]
pub struct Table(Vec<Row>);

pub struct Row {
    name: String,
    unit: &'static str,
    /// Ascending.
    runs: Vec<f64>,
    target: Option<Target>,
}

/// For the median.
#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Table {
    pub fn add(&mut self, name: &str, unit: &'static str, mut runs: Vec<f64>) -> &mut Row {
        runs.sort_by(f64::total_cmp);
        self.0.push_mut(Row {
            name: name.into(),
            unit,
            runs,
            target: None,
        })
    }
}

impl Row {
    pub fn at_least(&mut self, minimum: f64) {
        self.target = Some(Target::AtLeast(minimum));
    }

    pub fn at_most(&mut self, maximum: f64) {
        self.target = Some(Target::AtMost(maximum));
    }

    fn median(&self) -> f64 {
        self.runs[self.runs.len() / 2]
    }

    fn meets_target(&self) -> bool {
        self.target.is_none_or(|target| match target {
            Target::AtLeast(minimum) => self.median() >= minimum,
            Target::AtMost(maximum) => self.median() <= maximum,
        })
    }

    fn cells(&self) -> [String; 4] {
        let (lowest, highest) = (self.runs[0], self.runs[self.runs.len() - 1]);
        let verdict = if self.meets_target() { "met" } else { "MISSED" };
        [
            self.name.clone(),
            format!("{} {}", number(self.median()), self.unit),
            format!("{} to {}", number(lowest), number(highest)),
            match self.target {
                Some(Target::AtLeast(bound)) => format!("{} or more: {verdict}", number(bound)),
                Some(Target::AtMost(bound)) => format!("{} or less: {verdict}", number(bound)),
                None => String::new(),
            },
        ]
    }
}

fn number(value: f64) -> String {
    match value {
        ..100.0 => format!("{value:.2}"),
        _ => HumanFloatCount(value.round()).to_string(),
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![["Measure", "Median", "Range", "Target"].map(String::from)];
        lines.extend(self.0.iter().map(Row::cells));
        let widths = [0, 1, 2, 3].map(|column| {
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
