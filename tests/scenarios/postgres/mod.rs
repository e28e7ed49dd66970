//! `export --to`, against a real PostgreSQL.

mod exactly_once;
mod failures;
mod loading;
mod reloads;
mod views;

use memo_testkit::{Activity, Block, ChainBuilder, Exporter, Host, Outcome, Postgres};

/// Returns from the test where there is no server.
macro_rules! postgres {
    () => {
        match memo_testkit::Postgres::start() {
            Some(server) => server,
            None => return,
        }
    };
}
use postgres;

fn export(host: &Host, database: &Postgres, flags: &[&str]) -> Outcome {
    host.run(&[&["export", "--to", &database.url()], flags].concat())
}

/// What an export that must succeed says last.
#[track_caller]
fn report(host: &Host, database: &Postgres) -> String {
    let outcome = export(host, database, &[]);
    outcome.text();
    outcome.stderr.lines().last().unwrap().into()
}

fn follow(host: &Host, database: &Postgres) -> Exporter {
    Exporter::start(host, &database.url(), &["--follow"])
}

fn actions(database: &Postgres, schema: &str) -> Vec<String> {
    database.rows(&format!(
        "SELECT * FROM {schema}.actions ORDER BY height, position, vout"
    ))
}

#[track_caller]
fn assert_equals_fresh_export(host: &Host, database: &Postgres) {
    export(host, database, &["--schema", "fresh"]).text();
    let [found, fresh] = ["memo", "fresh"].map(|schema| {
        let items = format!("SELECT relname FROM pg_class WHERE relnamespace = '{schema}'::regnamespace AND relname NOT LIKE 'own%' ORDER BY 1");
        [actions(database, schema), database.rows(&format!("TABLE {schema}.cursor")), database.rows(&items)].concat()
    });
    assert_eq!(found.iter().zip(&fresh).find(|(a, b)| a != b), None);
    assert_eq!(found.len(), fresh.len());
    database.rows("DROP SCHEMA fresh CASCADE");
}

/// The new blocks.
fn grow(chain: &mut ChainBuilder, blocks: usize, per_block: usize) -> Vec<Block> {
    let first = chain.blocks().len();
    chain.random_activity(Activity {
        transactions: blocks * per_block,
        per_block,
        memo_share: 0.8,
        accounts: 16,
    });
    chain.blocks()[first..].to_vec()
}
