//! `make bench`: measures the release binary, and prints one table with each target's verdict.

#[path = "../../host/src/built_in.rs"]
mod built_in;
mod catch_up;
mod live;
mod scale;
mod table;

use table::Table;

/// As in the host, for the baselines that run its parts.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Benchmark = fn(&mut Table);

/// `cargo bench --bench benchmarks NAME` runs those whose name has `NAME` in it.
const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("simulated_node", catch_up::simulated),
    ("real_node", catch_up::real),
    ("simulated_peers", catch_up::peers::simulated),
    ("real_peer", catch_up::peers::real),
    ("live", live::measure),
    ("scale", scale::measure),
    ("queries", scale::queries::measure),
    ("popular", scale::popular::measure),
    ("graphql", scale::graphql::measure),
    ("postgres", scale::postgres::measure),
    ("tokens", catch_up::tokens::measure),
    ("holders", scale::holders::measure),
];

/// `full` with `SIZE=full`, and otherwise a tenth of it.
fn sized(full: usize) -> usize {
    match std::env::var("SIZE").unwrap_or_default().as_str() {
        "full" => full,
        "" | "quick" => full / 10,
        other => panic!("SIZE may be quick or full, not {other:?}"),
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let mut table = Table::default();
    for (name, measure) in BENCHMARKS {
        if name.contains(filter.as_deref().unwrap_or_default()) {
            measure(&mut table);
        }
    }
    print!("\n{table}");
}
