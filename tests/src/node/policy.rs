//! What a real node checks of a transaction that a client sends, in its order and its words.

use bitcoin::TxOut;

use super::ledger::{Ledger, Refusal, is_data};
use crate::Tx;
use crate::signatures;

const SMALLEST_BYTES: usize = 65;
const LARGEST_BYTES: usize = 100_000;
/// For all of a transaction's `OP_RETURN` scripts together.
const DATA_BYTES: usize = 223;
const COINBASE_MATURITY: u32 = 100;

pub enum Rejection {
    Ledger(Refusal),
    Rule(&'static str),
}

pub fn check(ledger: &Ledger, tx: &Tx) -> Result<(), Rejection> {
    let require = |holds: bool, rule| holds.then_some(()).ok_or(Rejection::Rule(rule));
    let (transaction, size) = (tx.decode(), tx.bytes().len());
    let mut spends = Vec::from_iter(tx.spends());
    spends.sort();
    require(
        !transaction.output.is_empty(),
        "bad-txns-vout-empty (code 16)",
    )?;
    require(
        spends.len() == transaction.input.len(),
        "bad-tx-coinbase (code 16)",
    )?;
    require(
        spends.windows(2).all(|it| it[0] != it[1]),
        "bad-txns-inputs-duplicate (code 16)",
    )?;
    require(size <= LARGEST_BYTES, "tx-size (code 64)")?;
    let (data, payments): (Vec<_>, Vec<_>) = transaction.output.iter().partition(|it| is_data(it));
    require(
        payments
            .iter()
            .all(|it| it.value.to_sat() >= dust_limit(it)),
        "dust (code 64)",
    )?;
    let data_bytes: usize = data.iter().map(|it| it.script_pubkey.len()).sum();
    require(data_bytes <= DATA_BYTES, "oversize-op-return (code 64)")?;
    require(size >= SMALLEST_BYTES, "bad-txns-undersize (code 16)")?;

    ledger.check(tx).map_err(Rejection::Ledger)?;
    let mut spent = Vec::new();
    for outpoint in tx.spends() {
        let coin = ledger.unspent(outpoint, true);
        let coin = coin.ok_or(Rejection::Ledger(Refusal::MissingInput(outpoint)))?;
        let age = ledger.chain.tip().height + 1 - coin.height.unwrap_or(0);
        let is_mature = !coin.from_coinbase || age >= COINBASE_MATURITY;
        require(is_mature, "bad-txns-premature-spend-of-coinbase (code 16)")?;
        spent.push(coin.output);
    }
    let sum = |outputs: &[TxOut]| {
        outputs
            .iter()
            .map(|it| u128::from(it.value.to_sat()))
            .sum::<u128>()
    };
    let fee = sum(&spent).checked_sub(sum(&transaction.output));
    let fee = fee.ok_or(Rejection::Rule("bad-txns-in-belowout (code 16)"))?;
    let least_fee = ledger.config.relay_fee * size as u64 / 1000;
    require(fee >= least_fee.into(), "min relay fee not met (code 66)")?;
    (spent.iter().enumerate())
        .try_for_each(|(index, output)| signatures::check(&transaction, index, output))
        .map_err(Rejection::Rule)
}

/// Three times what it costs to make and to spend.
fn dust_limit(output: &TxOut) -> u64 {
    3 * (output.size() as u64 + 148)
}
