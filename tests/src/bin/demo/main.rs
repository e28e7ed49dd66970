//! `make demo`: the real host behind a simulated node that plays the recorded story, and then goes on.

mod chatter;
mod faucet;

use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, bail};
use clap::Parser;
use memo_testkit::slp::{self, FUNGIBLE};
use memo_testkit::{
    Account, ChainBuilder, Host, NodeConfig, OutPoint, SimNode, Story, Topic, script,
};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use crate::chatter::Chatter;

/// The story's steps up to this are empty blocks.
const LAST_EMPTY_STEP: usize = 99;
const CROWD: [&str; 8] = [
    "Hana", "Ivan", "Jun", "Kofi", "Lena", "Mateo", "Noor", "Olga",
];
const DUST: u64 = 546;
const ACTIONS_PER_BLOCK: usize = 20;
/// Ctrl-C reaches the host too, which may end before the demo hears of it.
const SIGNAL_WAIT: Duration = Duration::from_millis(250);

/// Runs memo-host on a recorded chain, until Ctrl-C
#[derive(Parser)]
struct Arguments {
    /// The port to serve on; if it is taken, a free one is used
    #[arg(long, env, default_value_t = 5021)]
    port: u16,

    /// The pause between two steps of the story
    #[arg(long, env, default_value_t = 500)]
    step_ms: u64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { port, step_ms } = Arguments::parse();
    // Caught from here on, so that the host and its folder never outlive the demo.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;

    let story = Story::load();
    let node = story.genesis_node(NodeConfig {
        zmq_topics: vec![Topic::RawTx, Topic::HashBlock],
        ..NodeConfig::default()
    });
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_or(0, |_| port);
    let mut host = Host::new(&node).with("PORT", port).with("BROADCAST", true);
    host.set("PLUGIN_FEATURES", "tokens");
    host.unset("POLL_INTERVAL_MS");
    tokio::select! {
        biased;
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        outcome = play(&story, &node, &mut host, Duration::from_millis(step_ms)) => outcome,
    }
}

/// Returns only if the host stops.
async fn play(story: &Story, node: &SimNode, host: &mut Host, pause: Duration) -> Result<()> {
    let mut player = story.player(node);
    player.play_through(LAST_EMPTY_STEP);
    faucet::open(node, node.height());
    println!("Starting memo-host...");
    if host.try_start() {
        show_addresses(host, story);
    }
    wait(host, pause).await?;
    for step in player {
        println!("  height {}: {}", node.height(), step.label);
        wait(host, pause).await?;
    }

    println!("\nThe recorded story is over. A made-up crowd goes on posting.");
    println!(
        "{} has made a bookmark, which only the example plugin reads.",
        Account::signing(0).address("bchreg")
    );
    let mut chain = carry_on(story, node);
    let mut crowd = Chatter::new(CROWD.len() as u8);
    loop {
        chain.set_clock(UNIX_EPOCH.elapsed()?.as_secs() as u32);
        node.mine(&mut chain);
        for _ in 0..ACTIONS_PER_BLOCK {
            crowd.act(&mut chain);
            (chain.pending().iter()).for_each(|tx| node.add_to_mempool(tx));
            wait(host, 2 * pause).await?;
        }
    }
}

/// The story's chain with what it left pending, and with money and names for the crowd.
fn carry_on(story: &Story, node: &SimNode) -> ChainBuilder {
    let mut chain = ChainBuilder::on_top_of(node.blocks(), 1);
    node.connect(chain.tip());
    for tx in node.mempool_transactions() {
        chain.include(&tx);
    }
    // An action that only the example plugin knows, for trying a swap.
    let post = story
        .expected
        .confirmed
        .posts
        .keys()
        .next()
        .expect("it has posts");
    chain.memo(&Account::signing(0), 0x70, &[&script::wire(*post)]);
    for (index, name) in (0..).zip(CROWD) {
        chain.memo(&Account::signing(index), 0x01, &[name.as_bytes()]);
    }
    issue_token(&mut chain);
    chain
}

/// The first of the crowd makes a token and shares it, and the second offers their share for sale.
fn issue_token(chain: &mut ChainBuilder) {
    let [maker, seller, friend] = [0, 1, 2].map(Account::signing);
    let genesis = slp::genesis(FUNGIBLE, "TEA", None, 100_000);
    let id = chain
        .tx(&maker)
        .output(0, &genesis)
        .pay(&maker, DUST)
        .send();
    let (coin, send) = (
        chain.coin(id, 1),
        slp::send(FUNGIBLE, id, &[12_550, 5_000, 82_450]),
    );
    let tx = chain.tx(&maker).funded().spend(coin).output(0, &send);
    let shared = [seller, friend, maker]
        .iter()
        .fold(tx, |tx, it| tx.pay(it, DUST))
        .send();
    chain
        .tx(&seller)
        .output(0, &slp::listing(OutPoint::new(shared, 1), 25_000))
        .send();
}

async fn wait(host: &mut Host, pause: Duration) -> Result<()> {
    sleep(pause).await;
    if !host.is_running() {
        sleep(SIGNAL_WAIT).await;
        bail!("the host has stopped:\n{}", host.log());
    }
    Ok(())
}

fn show_addresses(host: &Host, story: &Story) {
    let url = host.url();
    println!("\n  Open {url}/\n");
    println!(
        "  Make an account there, and post. A faucet gives each new one {} satoshis.\n",
        faucet::SATOSHIS
    );
    println!("  Latest posts {url}/v1/posts");
    println!("  Live events  curl -N {url}/v1/events");
    println!(
        "  An account   {url}/v1/accounts/{}",
        story.address("alice")
    );
    println!("  PSF's feed   {url}/posts/recent");
    println!("  Status       {url}/v1/status");
    println!("  Data folder  {}", host.data_dir().display());
    println!("\nCtrl-C stops the demo and removes its data.");
    println!("\nPlaying a story recorded from a real node:");
}
