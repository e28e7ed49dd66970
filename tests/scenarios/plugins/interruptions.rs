use std::process::Child;

use memo_testkit::plugins::hostile;
use memo_testkit::{ChainBuilder, Host, SimNode};
use serde_json::Value;

use super::serving;
use crate::support::{
    assert_mentions, digest, mine_post, plugin, save, serve, sha256, wait_for_replay_to_end,
};

/// A chain that a slow plugin takes several seconds to replay.
fn long_chain() -> SimNode {
    serve(&posts(4000))
}

fn posts(count: usize) -> ChainBuilder {
    let mut chain = ChainBuilder::new(3);
    for number in 0..count {
        mine_post(&mut chain, &format!("post {number}"));
    }
    chain
}

fn begin_swap(host: &mut Host, wasm: &[u8]) -> Child {
    let command = host.spawn(&["plugin", "swap", &save(host, wasm)]);
    host.wait_for("the replay", |host| {
        host.status()["replay"]["height"].as_u64()
    });
    command
}

#[test]
fn a_second_swap_is_refused_and_the_first_can_be_ended() {
    let (node, slow) = (long_chain(), hostile("apply=slow"));
    let mut host = Host::synced(&node);
    let before = (serving(&host), digest(&host));

    let mut command = begin_swap(&mut host, &slow);
    assert_mentions(
        plugin(&host, "swap", &hostile("")).error(),
        &["another swap"],
    );
    assert_mentions(host.run(&["plugin", "rollback"]).error(), &["another swap"]);
    command.kill().and_then(|()| command.wait()).unwrap();
    wait_for_replay_to_end(&mut host);
    assert_eq!((serving(&host), digest(&host)), before);

    let mut command = begin_swap(&mut host, &slow);
    host.run(&["plugin", "cancel"]).text();
    assert_eq!(command.wait().unwrap().code(), Some(1));
    host.restart();
    assert_eq!(host.status()["replay"], Value::Null);
    assert_eq!((serving(&host), digest(&host)), before);
    assert_mentions(host.run(&["plugin", "cancel"]).error(), &["no swap"]);
}

#[test]
fn it_resumes_after_a_kill_or_a_stop_while_the_old_plugin_serves() {
    let (node, slow) = (long_chain(), hostile("apply=slow"));
    let mut host = Host::synced(&node);
    let (old, feed) = (serving(&host), host.json("/posts/recent"));

    let mut command = begin_swap(&mut host, &slow);
    // A stop stores what was replayed, so the kill strikes a generation that was resumed.
    host.restart();
    assert_eq!(command.wait().unwrap().code(), Some(1));
    assert_eq!(serving(&host), old);
    host.kill();
    host.start();
    assert_eq!((serving(&host), host.json("/posts/recent")), (old, feed));

    plugin(&host, "swap", &slow).text();
    assert_eq!(serving(&host), sha256(&slow));
    assert_eq!(digest(&host), super::fresh_digest(&node, &hostile("")));
}

#[test]
fn the_height_never_falls_at_the_switch_though_the_chain_outgrows_the_replay() {
    let (chain, slow) = (posts(3000), hostile("apply=slow"));
    let (first, later) = chain.blocks().split_at(1000);
    let node = SimNode::start(Default::default(), first);
    let mut host = Host::synced(&node);

    let mut command = begin_swap(&mut host, &slow);
    node.reorg(0, later);
    let mut highest = 0;
    host.wait_for("the switch", |host| {
        let status = host.status();
        let height = status["height"].as_u64().unwrap();
        assert!(height >= highest, "{height} after {highest}");
        highest = height;
        (status["plugin"]["sha256"] == sha256(&slow)).then_some(())
    });
    assert!(command.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_replay_leaves_a_core_to_requests_for_as_long_as_they_come() {
    use rustix::process::Pid;
    use rustix::thread::sched_getaffinity;

    let all = sched_getaffinity(None).unwrap().count();
    let mut host = Host::synced(&serve(&posts(20_000)));
    let mut command = begin_swap(&mut host, &hostile("apply=slow"));
    let threads = std::fs::read_dir(format!("/proc/{}/task", host.pid())).unwrap();
    let replay = (threads.map(|it| it.unwrap())).find(|it| {
        std::fs::read_to_string(it.path().join("comm")).is_ok_and(|it| it == "replay\n")
    });
    let replay = Pid::from_raw(
        replay
            .unwrap()
            .file_name()
            .to_str()
            .unwrap()
            .parse()
            .unwrap(),
    );
    let has_cores = |cores| (sched_getaffinity(replay).unwrap().count() == cores).then_some(());

    host.wait_for("a core to be left", |host| {
        host.json("/v1/posts?limit=1");
        has_cores((all - 1).max(1))
    });
    host.wait_for("all cores to be used", |_| has_cores(all));
    host.run(&["plugin", "cancel"]).text();
    command.wait().unwrap();
}
