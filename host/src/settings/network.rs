//! The settings for following the network without a node.

use std::net::Ipv6Addr;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use axum::http::uri::Authority;
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args};
use itertools::Itertools;
use memo_source::{ElectrumServer, Network, PeerSettings, system_resolver};

use super::list::{Item, item, values};

#[derive(Args)]
pub struct NetworkSettings {
    /// Follow the network without a node: find peers by its DNS seeds, and use public Electrum servers
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    pub public: bool,

    /// Peers to follow in place of RPC and ZMQ, as HOST:PORT, separated by commas; it needs ELECTRUM
    #[arg(long, env, global = true, value_delimiter = ',', value_parser = item(peer))]
    peer: Vec<Item<Authority>>,

    /// The peers' network: mainnet, chipnet, testnet4, testnet3 or regtest
    // Checked only where it is used, since other programs' .env files have this name too.
    #[arg(long, env, global = true, default_value = "mainnet")]
    network: String,

    /// The largest block to take from a peer, until larger true ones have been seen
    #[arg(long, env, global = true, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..=2000))]
    max_block_mb: u16,
}

impl NetworkSettings {
    pub fn uses_peers(&self) -> bool {
        self.public || !values(&self.peer).is_empty()
    }

    /// `of_node` is the name that a pruned node gives, which wins.
    pub fn network(&self, of_node: Option<&str>) -> Result<&'static Network> {
        match of_node {
            Some(name) => Network::named(name).map_err(|_| {
                anyhow!(
                    "peers cannot be used on the node's network, \"{name}\": unset PEER and PUBLIC"
                )
            }),
            None => Network::named(&self.network)
                .map_err(|remedy| anyhow!("NETWORK is {:?}: {remedy}", self.network)),
        }
    }

    pub fn for_peers(&self, network: &'static Network, folder: &Path) -> Result<PeerSettings> {
        ensure!(
            !values(&self.peer).is_empty() || !network.seeds.is_empty(),
            "{network} has no DNS seeds: set PEER to a node's HOST:PORT"
        );
        let with_port =
            |it: &Authority| format!("{}:{}", it.host(), it.port_u16().unwrap_or(network.port));
        Ok(PeerSettings {
            network,
            named: values(&self.peer).iter().map(with_port).unique().collect(),
            is_public: self.public,
            seeds: network.seeds.iter().map(|&it| it.into()).collect(),
            resolver: system_resolver(),
            block_limit: usize::from(self.max_block_mb) * 1_000_000,
            folder: folder.into(),
        })
    }

    /// Those that are `given`, or else the public ones.
    pub fn electrum_servers(
        &self,
        network: &Network,
        given: &[ElectrumServer],
    ) -> Result<Vec<ElectrumServer>> {
        let public = network
            .electrum_servers
            .iter()
            .filter(|_| self.public && given.is_empty());
        let servers = [
            given.to_vec(),
            public
                .map(|it| it.parse().expect("a server's URL"))
                .collect(),
        ]
        .concat();
        let or_public = if network.electrum_servers.is_empty() {
            ""
        } else {
            ", or add --public"
        };
        ensure!(
            !servers.is_empty(),
            "peers cannot tell who signed a post, so an Electrum server is needed: set ELECTRUM to \
             tcp://HOST:PORT or ssl://HOST:PORT{or_public}"
        );
        Ok(servers)
    }
}

fn peer(text: &str) -> Result<Authority, &'static str> {
    let text = text.trim();
    let text = text
        .parse::<Ipv6Addr>()
        .map_or(text.into(), |it| format!("[{it}]"));
    let is_plain = |it: &Authority| {
        let port = it
            .port_u16()
            .filter(|&port| port > 0)
            .map(|port| format!(":{port}"));
        !it.host().is_empty() && text == format!("{}{}", it.host(), port.unwrap_or_default())
    };
    text.parse()
        .ok()
        .filter(is_plain)
        .ok_or("write a peer as HOST:PORT, with the node's P2P port and no scheme")
}
