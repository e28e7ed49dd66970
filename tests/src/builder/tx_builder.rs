//! One transaction, input by input and output by output.

use bitcoin::{OutPoint, ScriptBuf, TxIn, TxOut, Txid};

use super::account::{SIGHASH_ALL, der_signature, schnorr_signature};
use super::{Account, ChainBuilder, Coin, mining};
use crate::{Token, Tx, script};

const FEE: u64 = 400;
const DUST: u64 = 546;

/// A transaction in the making. Outputs keep their order, and the payer's change comes last.
///
/// Unless inputs are named, it spends the payer's change, and a fresh coin too if that is short.
#[must_use = "nothing happens until `send`"]
pub struct TxBuilder<'a> {
    chain: &'a mut ChainBuilder,
    payer: Account,
    inputs: Vec<(Coin, Unlock)>,
    outputs: Vec<TxOut>,
    is_funded: bool,
    fresh_coin: bool,
    with_change: bool,
    schnorr: bool,
    sighash: u8,
}

enum Unlock {
    SignedBy(Account),
    Script(Vec<u8>),
}

impl<'a> TxBuilder<'a> {
    pub(super) fn new(chain: &'a mut ChainBuilder, payer: Account) -> Self {
        Self {
            chain,
            payer,
            inputs: Vec::new(),
            outputs: Vec::new(),
            is_funded: false,
            fresh_coin: false,
            with_change: true,
            schnorr: false,
            sighash: SIGHASH_ALL,
        }
    }

    pub fn memo(self, code: u8, fields: &[&[u8]]) -> Self {
        self.output(0, &script::memo(code, fields))
    }

    pub fn pay(self, payee: &Account, sats: u64) -> Self {
        self.output(sats, &payee.script())
    }

    pub fn output(mut self, sats: u64, script: &[u8]) -> Self {
        self.outputs.push(mining::output(sats, script.to_vec()));
        self
    }

    /// The tokens appear from nowhere.
    pub fn token_output(self, sats: u64, token: &Token, script: &[u8]) -> Self {
        self.output(sats, &[&token.prefix(), script].concat())
    }

    /// Adds an input that the payer signs.
    pub fn spend(self, coin: Coin) -> Self {
        let payer = self.payer;
        self.spend_as(coin, &payer)
    }

    /// Adds an input that `owner` signs.
    pub fn spend_as(mut self, coin: Coin, owner: &Account) -> Self {
        self.chain
            .wallet(owner)
            .forget(|outpoint| *outpoint == coin.outpoint);
        self.inputs.push((coin, Unlock::SignedBy(*owner)));
        self
    }

    /// Adds an input with this very unlocking script.
    pub fn spend_with(mut self, coin: Coin, unlocking_script: &[u8]) -> Self {
        for wallet in self.chain.wallets.values_mut() {
            wallet.forget(|outpoint| *outpoint == coin.outpoint);
        }
        self.inputs
            .push((coin, Unlock::Script(unlocking_script.to_vec())));
        self
    }

    /// Spends the payer's change too, after the named inputs.
    pub fn funded(self) -> Self {
        Self {
            is_funded: true,
            ..self
        }
    }

    /// Pays with a coin unrelated to the payer's other transactions, after any named inputs. The
    /// payer's next transaction does not descend from this one.
    pub fn fresh_coin(self) -> Self {
        Self {
            fresh_coin: true,
            ..self
        }
    }

    /// Leaves the change to the miner.
    pub fn no_change(self) -> Self {
        Self {
            with_change: false,
            ..self
        }
    }

    /// Signs with 65 bytes in place of DER.
    pub fn schnorr(self) -> Self {
        Self {
            schnorr: true,
            ..self
        }
    }

    /// The last byte of every signature, 0x41 by default.
    pub fn sighash(self, sighash: u8) -> Self {
        Self { sighash, ..self }
    }

    /// Makes the transaction pending.
    pub fn send(mut self) -> Txid {
        let surplus = self.fund();
        let has_change = self.with_change && surplus >= DUST;
        let change_vout = self.outputs.len() as u32;
        if has_change {
            self.outputs
                .push(mining::output(surplus, self.payer.script()));
        }
        let sign = if self.schnorr {
            schnorr_signature
        } else {
            der_signature
        };
        let signers = Vec::from_iter(self.inputs.iter().map(|(coin, unlock)| match unlock {
            Unlock::SignedBy(owner) => owner.signer().zip(Some(coin.sats)),
            Unlock::Script(_) => None,
        }));
        let inputs = self.inputs.into_iter().map(|(coin, unlock)| TxIn {
            previous_output: coin.outpoint,
            script_sig: ScriptBuf::from(match unlock {
                Unlock::Script(script) => script,
                Unlock::SignedBy(owner) => script::pushes(&[
                    &sign(&mut self.chain.rng, self.sighash),
                    &owner.public_key(),
                ]),
            }),
            ..TxIn::default()
        });
        let mut transaction = mining::transaction(inputs.collect(), self.outputs);
        for (index, signer) in signers.into_iter().enumerate() {
            signer.inspect(|(signer, sats)| signer.sign(&mut transaction, index, *sats));
        }
        let tx = Tx::from(&transaction);
        let txid = tx.txid();
        self.chain.pending.push(tx);
        if has_change && !self.fresh_coin {
            let change = Coin {
                outpoint: OutPoint::new(txid, change_vout),
                sats: surplus,
            };
            self.chain.wallet(&self.payer).change.get_or_insert(change);
        }
        txid
    }

    /// Adds the payer's coins as needed, and returns what is left after outputs and fee.
    fn fund(&mut self) -> u64 {
        let needed = FEE
            + self
                .outputs
                .iter()
                .map(|output| output.value.to_sat())
                .sum::<u64>();
        let is_automatic = self.is_funded || self.inputs.is_empty();
        let signed = |coin| (coin, Unlock::SignedBy(self.payer));
        if is_automatic && !self.fresh_coin {
            self.inputs
                .extend(self.chain.wallet(&self.payer).change.take().map(signed));
        }
        // Room for change keeps the payer's transactions in one line of descent.
        if self.fresh_coin || is_automatic && self.available() < needed + DUST {
            self.inputs
                .push(signed(self.chain.fresh_coin(&self.payer, needed + DUST)));
        }
        self.available()
            .checked_sub(needed)
            .expect("the named inputs should cover outputs and fee")
    }

    fn available(&self) -> u64 {
        self.inputs.iter().map(|(coin, _)| coin.sats).sum()
    }
}
