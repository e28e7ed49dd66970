//! Damaged state is rebuilt from the archive, and a damaged archive is named with its remedy.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use memo_testkit::{Account, ChainBuilder, Crowd, Host, SimNode};

use super::{contains, files};
use crate::support::{POST, assert_mentions, busy_chain, digest, mine_post, serve};

type Harm = fn(&Path);

fn flip_bytes(table: &Path) {
    let bytes = fs::read(table).unwrap();
    let file = File::options().write(true).open(table).unwrap();
    for offset in (0..bytes.len() / 2).step_by(1000) {
        file.write_all_at(&[!bytes[offset]], offset as u64).unwrap();
    }
}

fn truncate(table: &Path) {
    let file = File::options().write(true).open(table).unwrap();
    file.set_len(file.metadata().unwrap().len() / 4).unwrap();
}

fn delete(table: &Path) {
    fs::remove_file(table).unwrap();
}

struct Patient {
    chain: ChainBuilder,
    node: SimNode,
    host: Host,
    digest: String,
}

impl Patient {
    /// Running, with all its data in tables and little of it in memory.
    fn new() -> Self {
        let (mut chain, _) = busy_chain();
        chain.mine_empty(12);
        let node = serve(&chain);
        let mut host = Host::synced(&node);
        let digest = digest(&host);
        host.run(&["backup", "flushed"]).text();
        fs::remove_dir_all(host.folder().join("flushed")).unwrap();
        host.restart();
        node.reset_counts();
        Self {
            chain,
            node,
            host,
            digest,
        }
    }

    /// Harms the largest table of a column family, which a table's properties name.
    fn harm(&self, family: &str, harm: Harm) {
        let tables = files(&self.host.data_dir().join("db")).into_iter();
        let tables = tables.filter(|(path, bytes)| {
            path.extension().is_some_and(|it| it == "sst")
                && contains(bytes, &format!("name{family}"))
        });
        harm(&tables.max_by_key(|(_, bytes)| bytes.len()).unwrap().0);
    }

    #[track_caller]
    fn assert_recovers(mut self) {
        let (host, node) = (&mut self.host, &self.node);
        host.wait_for_tip(node);
        let found = host.wait_for("a digest", |host| {
            Some(host.run(&["digest"])).filter(|it| it.status.success())
        });
        assert_eq!(found.text().trim_end(), self.digest);
        assert_eq!(node.calls("getblock"), 0);
        assert_mentions(&host.log(), &["damaged"]);

        mine_post(&mut self.chain, "after the repair");
        node.connect(self.chain.tip());
        host.wait_for_tip(node);
        host.wait_for_health("ok");
        host.restart();
        assert!(!host.log().contains("damage"));
        assert_eq!(digest(host), digest(&Host::synced(node)));
    }
}

#[test]
fn state_that_was_damaged_while_stopped_is_rebuilt() {
    for harm in [flip_bytes, truncate, delete] {
        let mut patient = Patient::new();
        patient.host.stop();
        patient.harm("state-", harm);
        patient.host.start();
        patient.assert_recovers();
    }
}

#[test]
fn damage_that_is_met_while_running_is_mended_without_a_restart() {
    for harm in [flip_bytes, truncate] {
        let patient = Patient::new();
        patient.harm("state-", harm);
        patient.assert_recovers();
    }
}

#[test]
fn damage_that_a_request_meets_is_a_server_error_and_never_a_wrong_answer() {
    let mut patient = Patient::new();
    let expected = Host::synced(&patient.node).json("/v1/posts");
    patient.node.reset_counts();
    patient.harm("state-", flip_bytes);
    let reply = patient.host.wait_for("the feed", |host| {
        Some(host.get("/v1/posts")).filter(|reply| reply.status < 500)
    });
    assert_eq!(reply.json(), expected);
    patient.assert_recovers();
}

#[test]
fn damage_that_a_pending_transaction_meets_does_not_set_it_aside() {
    let mut patient = Patient::new();
    patient.harm("state-", flip_bytes);
    let Patient {
        chain, node, host, ..
    } = &mut patient;
    let mut crowd = Crowd::new(1, 16);
    (0..30).for_each(|_| _ = crowd.act(chain));
    (chain.pending().iter()).for_each(|tx| node.add_to_mempool(tx));
    host.wait_for_log("the rebuilt state is serving");
    assert!(!host.log().contains("set aside"));
    host.wait_for_mempool(node);
}

#[test]
fn damage_to_the_archive_that_stops_indexing_ends_the_host() {
    let mut patient = Patient::new();
    patient.harm("txids", flip_bytes);
    let Patient {
        chain, node, host, ..
    } = &mut patient;
    (0..16).for_each(|author| _ = chain.memo(&Account::new(author), POST, &[b"its parent"]));
    node.connect(&chain.mine());
    assert_mentions(
        host.wait_for_exit().error(),
        &["archive", "damaged", "restore"],
    );
}

#[test]
fn a_damaged_archive_is_refused_with_the_remedy() {
    for harm in [truncate, delete] {
        let mut patient = Patient::new();
        patient.host.stop();
        patient.harm("blocks", harm);
        let outcome = patient.host.run(&["run"]);
        assert_mentions(outcome.error(), &["archive", "damaged", "restore"]);
    }
}

#[test]
fn damage_to_the_archive_that_is_met_later_gets_the_remedy_too() {
    let mut patient = Patient::new();
    patient.harm("blocks", flip_bytes);
    let remedy = ["archive", "damaged", "restore"];
    assert_mentions(patient.host.run(&["backup", "tainted"]).error(), &remedy);
    assert!(!patient.host.folder().join("tainted").exists());
    assert_mentions(&patient.host.wait_for_health("stuck").body, &remedy);
    assert_mentions(patient.host.run(&["export"]).error(), &remedy);
    patient.host.stop();
    assert_mentions(patient.host.run(&["run"]).error(), &remedy);
}

#[test]
fn a_database_that_has_lost_its_list_of_tables_is_refused_and_keeps_them() {
    for lost in ["/CURRENT", "/MANIFEST-"] {
        let mut patient = Patient::new();
        patient.host.stop();
        let database = patient.host.data_dir().join("db");
        let named = |part: &str| {
            let paths = files(&database).into_keys();
            Vec::from_iter(paths.filter(|path| path.to_str().unwrap().contains(part)))
        };
        let tables = named(".sst");
        named(lost).iter().for_each(|path| delete(path));
        assert!(!patient.host.try_start());
        let outcome = patient.host.wait_for_exit();
        assert_mentions(outcome.error(), &["damaged", "restore"]);
        assert_eq!(named(".sst"), tables);
    }
}
