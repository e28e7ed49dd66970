//! A swap or a backfill changes rows that are already there.

use memo_testkit::Host;
use memo_testkit::plugins::{example, first_release, patched};

use super::{actions, assert_equals_fresh_export, export, follow, grow, postgres, report};
use crate::support::{assert_mentions, bookmark, one_post, serve, sha256, swap};

const PLUGIN: &str = "SELECT plugin_sha256 FROM memo.cursor";

#[test]
fn a_swap_switches_at_once_and_keeps_what_the_operator_has_built() {
    let database = postgres!();
    let (mut chain, post) = one_post();
    bookmark(&mut chain, post);
    grow(&mut chain, 5, 20);
    let node = serve(&chain);
    let host = Host::synced(&node);
    let exporter = follow(&host, &database);
    database.wait_for_tip(&node);
    let before = actions(&database, "memo");
    database.rows(
        "CREATE ROLE analyst; GRANT USAGE ON SCHEMA memo TO analyst; GRANT SELECT ON ALL TABLES IN SCHEMA memo TO analyst;
        CREATE VIEW own AS SELECT * FROM memo.posts JOIN memo.actions USING (txid, vout, height, position, time, action, author);
        CREATE INDEX own_index ON memo.actions (action)",
    );
    // This lets it load, and keeps it from switching.
    let mut blocker = database.connect();
    blocker
        .batch_execute("BEGIN; LOCK memo.actions IN SHARE MODE")
        .unwrap();
    swap(&host, example());
    database.wait_for("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
    assert_eq!(actions(&database, "memo"), before);
    drop(exporter);
    blocker.batch_execute("COMMIT").unwrap();
    assert_eq!(actions(&database, "memo"), before);

    // Nor does it wait for a reader.
    blocker.batch_execute("BEGIN; TABLE own").unwrap();
    assert_mentions(&report(&host, &database), &[": 1 actions added"]);
    assert_eq!(
        database.rows("SET ROLE analyst; SELECT data ->> 'post', author IS NOT NULL FROM memo.actions WHERE action = 'bookmark'"),
        [format!("{post}|t")]
    );
    assert_eq!(
        database.rows("SELECT tablename FROM pg_indexes WHERE indexname = 'own_index'"),
        ["actions"]
    );
    assert_equals_fresh_export(&host, &database);

    let _exporter = follow(&host, &database);
    host.run(&["plugin", "rollback"]).text();
    database.wait_for(
        "SELECT count(*) FROM memo.actions WHERE action = 'bookmark'",
        "0",
    );
    assert_eq!(actions(&database, "memo"), before);
}

#[test]
fn views_and_indexes_change_with_the_plugin() {
    let database = postgres!();
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    report(&host, &database);
    database.rows("CREATE VIEW own AS TABLE memo.profiles");
    let other = patched(
        &patched(example(), "AS picture,", "AS avatars,"),
        "USING spgist",
        "USING   hash",
    );
    swap(&host, &other);
    assert_mentions(
        export(&host, &database, &[]).error(),
        &["view own", "drop what depends on them"],
    );
    database.rows("DROP VIEW own");
    report(&host, &database);
    database.rows("SELECT avatars FROM memo.profiles");
    assert_mentions(
        &database.rows("SELECT pg_get_indexdef('memo.actions_by_topic'::regclass)")[0],
        &["USING hash"],
    );

    database.rows("DROP VIEW memo.likes; DROP INDEX memo.actions_by_height");
    report(&host, &database);
    assert_equals_fresh_export(&host, &database);
}

#[test]
fn a_plugin_of_the_first_contract_has_rows_from_its_events_and_no_views() {
    let database = postgres!();
    let mut chain = one_post().0;
    grow(&mut chain, 3, 40);
    let node = serve(&chain);
    let host = Host::synced(&node);
    let _exporter = follow(&host, &database);
    database.wait_for_tip(&node);
    let common = "SELECT txid, vout, position, time, action, author, data ->> 'text' FROM memo.actions WHERE height < 6 ORDER BY 1, 2";
    let before = database.rows(common);
    swap(&host, &first_release());
    database.wait_for(PLUGIN, &sha256(&first_release()));
    assert_eq!(database.rows(common), before);
    assert_eq!(
        database
            .rows("SELECT FROM pg_views WHERE schemaname = 'memo'")
            .len(),
        0
    );
    // Later likes and names change no row.
    node.reorg(0, &grow(&mut chain, 12, 40));
    database.wait_for_tip(&node);
    assert_equals_fresh_export(&host, &database);
}

#[test]
fn a_forced_reload_repairs_rows_without_waiting_for_a_block() {
    let database = postgres!();
    let mut chain = one_post().0;
    grow(&mut chain, 3, 10);
    let node = serve(&chain);
    let host = Host::synced(&node);
    let exporter = follow(&host, &database);
    database.wait_for_tip(&node);
    database.rows(
        "DELETE FROM memo.actions WHERE height = 3; UPDATE memo.actions SET author = NULL WHERE height = 2;
        UPDATE memo.actions SET vout = 99 WHERE height = 4; UPDATE memo.cursor SET plugin = ''",
    );
    exporter.wait_for_log("1 changed");
    assert_equals_fresh_export(&host, &database);
}

#[test]
fn earlier_blocks_are_added_after_a_rescan() {
    let database = postgres!();
    let mut chain = one_post().0;
    grow(&mut chain, 20, 10);
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 15);
    host.sync(&node);
    report(&host, &database);
    for height in ["10", "0"] {
        host.run(&["rescan", "--start-block-height", height]).text();
    }
    report(&host, &database);
    assert_equals_fresh_export(&Host::synced(&node), &database);
}
