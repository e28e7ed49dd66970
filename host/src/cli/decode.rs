//! `memo-host decode`

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::{EnumValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use memo_sandbox::{self as sandbox, Sandbox};

use crate::built_in::BUILT_IN;

/// Consensus allows a transaction 1 MB; this leaves room for spaces in its hex.
const INPUT_BYTES: u64 = 8 << 20;

#[derive(Args)]
pub struct Arguments {
    /// The transaction in hex; read from standard input if absent or "-"
    hex: Vec<String>,

    /// Decides the prefix of addresses
    // Text, since it stands in for the global setting of this name, and clap wants one type for both.
    #[arg(long, value_parser = network_name(), default_value = "mainnet", ignore_case = true)]
    network: String,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Network {
    #[value(alias = "main")]
    Mainnet,
    #[value(aliases = ["test", "testnet3", "test4", "testnet4", "chip", "chipnet", "scale", "scalenet"])]
    Testnet,
    Regtest,
}

fn network_name() -> impl TypedValueParser<Value = String> {
    EnumValueParser::<Network>::new().map(|it| format!("{it:?}"))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let pasted = match arguments.hex.join(" ") {
        text if text.is_empty() || text == "-" => read_standard_input()?,
        text => text,
    };
    let raw = from_pasted_hex(&pasted)?;
    // NETWORK arrives here unchecked, and may be meant for another program.
    let network = match Network::from_str(&arguments.network, true).unwrap_or(Network::Mainnet) {
        Network::Mainnet => sandbox::Network::Mainnet,
        Network::Testnet => sandbox::Network::Testnet,
        Network::Regtest => sandbox::Network::Regtest,
    };
    let plugin = Sandbox::without_cache(BUILT_IN)?.load_built_in()?;
    super::print(
        &plugin
            .decode(network, &raw)?
            .map_err(|reason| anyhow!(reason))?,
    )
}

fn read_standard_input() -> Result<String> {
    if io::stdin().is_terminal() {
        eprintln!("Paste the transaction's hex, then press Ctrl-D.");
    }
    let mut text = String::new();
    let read = io::stdin().take(INPUT_BYTES + 1).read_to_string(&mut text);
    ensure!(
        read.context("standard input is not hex as UTF-8 text")? as u64 <= INPUT_BYTES,
        "the input is over {} MiB, which no transaction's hex is",
        INPUT_BYTES >> 20
    );
    Ok(text)
}

fn from_pasted_hex(pasted: &str) -> Result<Vec<u8>> {
    let is_spacing = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let unquoted = pasted.trim_matches(|c| is_spacing(c) || c == '"' || c == '\'');
    let digits: String = (unquoted.split(is_spacing))
        .map(|word| (word.strip_prefix("0x").or(word.strip_prefix("0X"))).unwrap_or(word))
        .collect();
    if let Some((before, other)) = digits.char_indices().find(|(_, c)| !c.is_ascii_hexdigit()) {
        bail!("the input is not hex: {other:?} follows {before} hex digits");
    }
    match digits.len() {
        0 => bail!("there is no hex to decode"),
        64 => bail!(
            "this looks like a txid; `bitcoin-cli getrawtransaction TXID` gives the raw transaction"
        ),
        count if count % 2 == 1 => {
            bail!("the input has an odd number of hex digits ({count}); is some of it missing?")
        }
        _ => Ok(const_hex::decode(digits)?),
    }
}
