//! A disk that really fills up.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;

use memo_testkit::{Activity, ChainBuilder, Host, SimNode, skip};

use crate::support::{assert_mentions, busy_chain, digest, serve};

/// A small tmpfs in place of a host's data folder.
struct Disk(PathBuf);

impl Disk {
    fn mount(host: &Host) -> Option<Self> {
        fs::create_dir(host.data_dir()).unwrap();
        let mounted = Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=160m,mode=700", "tmpfs"])
            .arg(host.data_dir())
            .output();
        if !mounted.is_ok_and(|it| it.status.success()) {
            skip("this user may not mount a tmpfs");
            return None;
        }
        let disk = Self(host.data_dir());
        host.share_compiled_plugins();
        Some(disk)
    }

    fn fill(&self) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        let error = io::copy(&mut io::repeat(1), &mut ballast).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    fn make_room(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

fn synced_on_a_small_disk() -> Option<(ChainBuilder, SimNode, Host, Disk)> {
    let (chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::new(&node);
    let disk = Disk::mount(&host)?;
    host.sync(&node);
    Some((chain, node, host, disk))
}

/// Adds blocks, and waits until the host says that they do not fit.
#[track_caller]
fn overflow(host: &mut Host, chain: &mut ChainBuilder, node: &SimNode) {
    let known = chain.blocks().len();
    chain.random_activity(Activity {
        transactions: 600,
        per_block: 40,
        memo_share: 0.5,
        accounts: 16,
    });
    node.reorg(0, &chain.blocks()[known..]);
    let health = host.wait_for_health("stuck");
    assert_eq!(health.status, 503);
    assert_mentions(&health.body, &["disk", "is full"]);
}

#[test]
fn indexing_stops_and_reads_go_on_until_there_is_room() {
    let Some((mut chain, node, mut host, disk)) = synced_on_a_small_disk() else {
        return;
    };
    for _ in 0..2 {
        let feed = host.json("/v1/posts");
        disk.fill();
        overflow(&mut host, &mut chain, &node);
        host.wait_for_log("is full");
        assert_eq!(host.json("/v1/posts"), feed);
        assert_eq!(host.get("/health/live").status, 200);
        assert_mentions(&host.get("/metrics").body, &["memo_disk_free_bytes 0\n"]);

        disk.make_room();
        host.wait_for_tip(&node);
        host.wait_for_health("ok");
        assert_eq!(digest(&host), digest(&Host::synced(&node)));
    }
    let whole = digest(&host);
    host.kill();
    assert_eq!(digest(&host), whole);
}

#[test]
fn a_stop_or_a_kill_on_a_full_disk_loses_nothing() {
    let Some((mut chain, node, mut host, disk)) = synced_on_a_small_disk() else {
        return;
    };
    for signal in ["TERM", "KILL"] {
        disk.fill();
        overflow(&mut host, &mut chain, &node);
        host.signal(signal);
        host.wait_for_exit();
        assert_mentions(host.run(&["run"]).error(), &["disk", "is full"]);

        disk.make_room();
        host.sync(&node);
        assert_eq!(digest(&host), digest(&Host::synced(&node)));
    }
}
