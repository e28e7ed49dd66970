//! Coins from Electrum servers. One is used until it fails, and then the next.

mod server;
mod session;

use anyhow::Result;
use bitcoin::hashes::{Hash, sha256};
use bitcoin::{OutPoint, Txid};
use memo_health::Outage;
use memo_primitives::BlockId;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

pub use self::server::ElectrumServer;
use self::session::{Refused, Session};
use crate::coins::{Candidates, Coin, CoinSource, Token};
use crate::error::SourceError;

pub struct Electrum {
    servers: Vec<ElectrumServer>,
    /// The server in use, by its place in `servers`.
    current: Mutex<(usize, Option<Session>)>,
    outage: Outage,
}

#[derive(Deserialize)]
struct Unspent {
    tx_hash: Txid,
    tx_pos: u32,
    value: u64,
    /// 0 or less in the mempool.
    height: i64,
    token_data: Option<Token>,
    /// Rostrum's way to say so, without the token in this shape.
    #[serde(default)]
    has_token: bool,
}

impl Electrum {
    pub fn new(servers: Vec<ElectrumServer>) -> Self {
        Self {
            servers,
            current: Mutex::default(),
            outage: Outage::default(),
        }
    }

    /// Tries the open connection, and then a new one to each server in turn.
    fn with_session<T>(
        &self,
        mut work: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T, SourceError> {
        let (place, open) = &mut *self.current.lock();
        // Servers close idle connections, so a failure here says nothing yet.
        if let Some(Ok(found)) = open.as_mut().map(&mut work) {
            return Ok(found);
        }
        *open = None;
        let mut failures = Vec::new();
        for _ in &self.servers {
            let server = &self.servers[*place];
            match Session::open(server).and_then(|mut it| Ok((work(&mut it)?, it))) {
                Ok((found, session)) => {
                    *open = Some(session);
                    self.outage.recovered("an Electrum server answers again");
                    return Ok(found);
                }
                Err(error) => failures.push(format!("{server}: {error:#}")),
            }
            *place = (*place + 1) % self.servers.len();
        }
        let reason = format!("no Electrum server answers ({})", failures.join("; "));
        self.outage.failed(reason.clone());
        Err(SourceError::Unavailable(reason))
    }
}

impl CoinSource for Electrum {
    fn candidates(
        &self,
        script: &[u8],
        anchor: Option<BlockId>,
    ) -> Result<Candidates, SourceError> {
        let mut hash = sha256::Hash::hash(script).to_byte_array();
        hash.reverse();
        let hash = const_hex::encode(hash);
        let unspent: Vec<Unspent> = self.with_session(|session| {
            session.check_chain(anchor)?;
            session.list_unspent(&hash)
        })?;
        let candidates = unspent.into_iter().map(|it| {
            let coin = (!it.has_token || it.token_data.is_some()).then(|| Coin {
                satoshis: it.value,
                height: u32::try_from(it.height).ok().filter(|&height| height > 0),
                token: it.token_data,
            });
            (OutPoint::new(it.tx_hash, it.tx_pos), coin)
        });
        Ok(candidates.collect())
    }

    fn transaction(&self, txid: Txid, _: Option<u32>) -> Result<Option<Vec<u8>>, SourceError> {
        self.with_session(|session| {
            match session.call::<String>("blockchain.transaction.get", json!([txid])) {
                Err(error) if error.is::<Refused>() => Ok(None),
                hex => Ok(Some(const_hex::decode(hex?)?)),
            }
        })
    }
}
