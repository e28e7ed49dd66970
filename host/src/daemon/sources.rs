//! Builds the sources of blocks and of coins that the settings ask for.

use std::sync::Arc;

use anyhow::{Result, ensure};
use memo_health::Shutdown;
use memo_source::{CoinSource, Electrum, Network, Node, NodeCoins, Peers, PrunedNode, Source};
use memo_store::{DataFolder, Store};
use tracing::info;

use crate::settings::Settings;

type Sources = (Arc<dyn Source>, Option<Arc<dyn CoinSource>>);

pub fn build(
    settings: &Settings,
    (folder, store): (&DataFolder, &Store),
    shutdown: &Shutdown,
) -> Result<Sources> {
    let node = Arc::new(Node::new(settings.for_node(), shutdown.clone()));
    if !settings.network.uses_peers() {
        let coins: Option<Arc<dyn CoinSource>> = match &settings.electrum()[..] {
            [] if !settings.broadcast => None,
            [] => Some(Arc::new(NodeCoins::new(node.clone()))),
            servers => Some(Arc::new(Electrum::new(servers.into()))),
        };
        return Ok((node, coins));
    }

    let pruned = settings
        .names_a_node()
        .then(|| network_if_pruned(&node))
        .flatten();
    let network = settings.network.network(pruned.as_deref())?;
    let for_peers = settings.network.for_peers(network, folder.path())?;
    let electrum = Arc::new(Electrum::new(
        settings
            .network
            .electrum_servers(network, &settings.electrum())?,
    ));
    let peers = Peers::new(for_peers, electrum.clone(), shutdown.clone());
    let source: Arc<dyn Source> = match pruned {
        Some(_) => Arc::new(PrunedNode::new(node, peers)),
        None => {
            check_network(store, network)?;
            Arc::new(peers)
        }
    };
    let has_coins = settings.broadcast || !settings.electrum().is_empty();
    Ok((source, has_coins.then_some(electrum)))
}

/// Peers alone give the same index, so a node that does not answer is no failure.
fn network_if_pruned(node: &Node) -> Option<String> {
    let network = node.network_if_pruned();
    match &network {
        Ok(Some(_)) => info!(
            "the node is pruned: it is followed by RPC, and peers supply the blocks that it lacks"
        ),
        Ok(None) => info!("peers are followed in place of the node's RPC and ZMQ"),
        Err(error) => info!("peers are followed in place of the node: {error}"),
    }
    network.ok().flatten()
}

fn check_network(store: &Store, network: &Network) -> Result<()> {
    let Some(chain) = store.archive.chain()?.filter(|it| it.tip().is_some()) else {
        return Ok(());
    };
    let held = &chain.origin().network;
    let setting = Network::named(held).map_or(&**held, |it| it.setting);
    ensure!(
        held == network.name,
        "NETWORK is {network} but the data folder holds {setting}: set NETWORK={setting}, or use another --data-dir"
    );
    Ok(())
}
