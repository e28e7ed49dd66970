//! `make demo`: the real host behind a simulated node that has played the recorded story.

use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use memo_testkit::{Host, NodeConfig, Story};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// Runs memo-host on a recorded chain, until Ctrl-C
#[derive(Parser)]
struct Arguments {
    /// The port to serve on; if it is taken, a free one is used
    #[arg(long, env, default_value_t = 5021)]
    port: u16,
}

fn main() -> Result<()> {
    let Arguments { port } = Arguments::parse();
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_or(0, |_| port);
    let story = Story::load();
    let node = story.final_node(NodeConfig::default());

    let runtime = tokio::runtime::Runtime::new()?;
    let _entered = runtime.enter();
    // Caught from here on, so that the host and its folder never outlive the demo.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;

    println!(
        "Indexing {} blocks recorded from a real node...",
        node.height()
    );
    let mut host = Host::new(&node).with("PORT", port);
    host.sync(&node);
    show_addresses(&host, &story);

    runtime.block_on(async {
        loop {
            tokio::select! {
                biased;
                _ = interrupt.recv() => return Ok(()),
                _ = terminate.recv() => return Ok(()),
                _ = hangup.recv() => return Ok(()),
                () = sleep(WATCH_INTERVAL) => if !host.is_running() {
                    bail!("the host has stopped:\n{}", host.log());
                }
            }
        }
    })
}

fn show_addresses(host: &Host, story: &Story) {
    let url = host.url();
    let posts = story.expected.confirmed.posts.iter();
    let (busiest, _) = (posts.max_by_key(|(_, post)| post.replies.len())).expect("it has posts");
    println!("\n  Open {url}/posts/recent\n");
    println!("  A thread  {url}/posts/{busiest}/thread");
    println!("  A name    {url}/level/name/{}", story.address("alice"));
    println!("  Status    {url}/v1/status");
    println!("\nCtrl-C stops the demo and removes its data.");
}
