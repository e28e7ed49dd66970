//! `make bench`: measures the release binary, prints one table, and fails if a target is missed.

mod catch_up;
mod live;
mod scale;
mod table;

use std::process::ExitCode;

use table::Table;

type Benchmark = fn(&mut Table);

/// `cargo bench --bench benchmarks NAME` runs those whose name has `NAME` in it.
const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("catch_up", catch_up::measure),
    ("live", live::measure),
    ("scale", scale::measure),
];

fn main() -> ExitCode {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let mut table = Table::default();
    for (name, measure) in BENCHMARKS {
        if name.contains(filter.as_deref().unwrap_or_default()) {
            measure(&mut table);
        }
    }
    print!("\n{table}");
    match table.meets_targets() {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    }
}
