//! A key that really signs, for transactions that a node is to judge.

use bitcoin::absolute::LockTime;
use bitcoin::consensus::serialize;
use bitcoin::hashes::{Hash, hash160, sha256d};
use bitcoin::secp256k1::{Message, Secp256k1, SecretKey};
use bitcoin::transaction::Version;
use bitcoin::{Amount, Sequence, Transaction, TxIn, TxOut};

use crate::cashaddr::{self, Kind};
use crate::signatures::{SIGHASH_ALL, digest};
use crate::{Coin, Tx, script};

/// `SINGLE`, `FORKID` and `ANYONECANPAY`.
const SIGHASH_SALE: u8 = 0xc3;

#[derive(Clone, Copy)]
pub struct Signer(SecretKey);

impl Signer {
    /// The same key for the same number.
    pub fn new(number: u8) -> Self {
        let mut secret = [1; 32];
        secret[31] = number;
        Self(SecretKey::from_slice(&secret).expect("it is below the curve's order"))
    }

    /// On regtest.
    pub fn address(&self) -> String {
        cashaddr::encode("bchreg", Kind::KeyHash, &self.key_hash())
    }

    pub fn script(&self) -> Vec<u8> {
        script::p2pkh(&self.key_hash())
    }

    /// An action, and then the rest of the coin as output 1, but for a fee of 500 satoshis.
    pub fn post(&self, coin: Coin, text: &str) -> Tx {
        let post = script::memo(0x02, &[text.as_bytes()]);
        self.spend(coin, &[(0, post), (coin.sats - 500, self.script())])
    }

    /// Each output is its satoshis and its script.
    pub fn spend(&self, coin: Coin, outputs: &[(u64, Vec<u8>)]) -> Tx {
        let output = |sats, script: Vec<u8>| TxOut {
            value: Amount::from_sat(sats),
            script_pubkey: script.into(),
        };
        let mut transaction = Transaction {
            version: Version::TWO,
            lock_time: LockTime::ZERO,
            input: vec![TxIn {
                previous_output: coin.outpoint,
                ..TxIn::default()
            }],
            output: (outputs
                .iter()
                .map(|(sats, script)| output(*sats, script.clone())))
            .collect(),
        };
        self.sign(&mut transaction, 0, coin.sats);
        Tx::from(&transaction)
    }

    /// MIP-9's offer of a coin for `price`, paid to `payee`: it signs one input and one output.
    pub fn sign_sale(&self, coin: Coin, price: u64, payee: &[u8]) -> Vec<u8> {
        let payment = TxOut {
            value: Amount::from_sat(price),
            script_pubkey: payee.to_vec().into(),
        };
        let preimage = [
            serialize(&(
                Version::ONE,
                [0_u8; 32],
                [0_u8; 32],
                coin.outpoint,
                self.script(),
            )),
            serialize(&(
                coin.sats,
                Sequence::MAX,
                sha256d::Hash::hash(&serialize(&payment)),
            )),
            serialize(&(LockTime::ZERO, u32::from(SIGHASH_SALE))),
        ];
        self.signature(
            sha256d::Hash::hash(&preimage.concat()).to_byte_array(),
            SIGHASH_SALE,
        )
    }

    fn signature(&self, digest: [u8; 32], sighash: u8) -> Vec<u8> {
        let signature = Secp256k1::new().sign_ecdsa(&Message::from_digest(digest), &self.0);
        [&signature.serialize_der()[..], &[sighash]].concat()
    }

    pub(crate) fn sign(&self, transaction: &mut Transaction, index: usize, sats: u64) {
        let spent = TxOut {
            value: Amount::from_sat(sats),
            script_pubkey: self.script().into(),
        };
        let signature = self.signature(digest(transaction, index, &spent), SIGHASH_ALL);
        transaction.input[index].script_sig =
            script::pushes(&[&signature, &self.public_key()]).into();
    }

    pub(crate) fn public_key(&self) -> [u8; 33] {
        self.0.public_key(&Secp256k1::new()).serialize()
    }

    pub(crate) fn key_hash(&self) -> [u8; 20] {
        hash160::Hash::hash(&self.public_key()).to_byte_array()
    }
}
