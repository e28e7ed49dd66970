//! Plays the host's part: numbers transactions, applies them and asks the routes.

use std::fmt::Display;

use memo_plugin::contract::{Block, Context, Network, Request, SpentOutput, Transaction};
use memo_plugin::store::MemoryStore;
use memo_plugin::{Memo, Plugin};
use memo_testkit::bitcoin::hashes::Hash;
use memo_testkit::bitcoin::{self, Amount, OutPoint, TxIn, TxOut, absolute, transaction};
use memo_testkit::script::{self, wire};
use memo_testkit::{Account, Tx, Txid};
use serde_json::Value;

/// Six blocks make a day.
const BLOCK_SECONDS: u32 = 4 * 60 * 60;
const FIRST_TIME: u32 = 1_600_041_600;

pub const NAME: u8 = 0x01;
pub const POST: u8 = 0x02;
pub const REPLY: u8 = 0x03;
pub const LIKE: u8 = 0x04;
pub const PROFILE: u8 = 0x05;
pub const FOLLOW: u8 = 0x06;
pub const UNFOLLOW: u8 = 0x07;
pub const PICTURE: u8 = 0x0a;
pub const REPOST: u8 = 0x0b;
pub const TOPIC_MESSAGE: u8 = 0x0c;
pub const TOPIC_FOLLOW: u8 = 0x0d;
pub const TOPIC_UNFOLLOW: u8 = 0x0e;
pub const TOPIC_REPOST: u8 = 0x0f;
pub const POLL: u8 = 0x10;
pub const OPTION: u8 = 0x13;
pub const VOTE: u8 = 0x14;
pub const MUTE: u8 = 0x16;
pub const UNMUTE: u8 = 0x17;
pub const SEND: u8 = 0x24;
pub const ALIAS: u8 = 0x26;

/// The number of an [`Account`].
pub type User = u32;

pub fn hash(user: User) -> [u8; 20] {
    Account::new(user).key_hash()
}

pub fn address(user: User) -> String {
    Account::new(user).address("bchreg")
}

pub fn memo(code: u8, fields: &[&[u8]]) -> TxOut {
    output(0, script::memo(code, fields))
}

pub fn pay(user: User, satoshis: u64) -> TxOut {
    output(satoshis, Account::new(user).script())
}

pub fn output(satoshis: u64, script: Vec<u8>) -> TxOut {
    TxOut {
        value: Amount::from_sat(satoshis),
        script_pubkey: script.into(),
    }
}

pub fn id(transaction: &Transaction) -> Txid {
    Txid::from_slice(&transaction.txid).unwrap()
}

/// The `txid` of each object in a list.
pub fn txids<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vec<Txid> {
    let texts = objects
        .into_iter()
        .map(|object| object["txid"].as_str().unwrap());
    texts.map(|text| text.parse().unwrap()).collect()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

pub fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

#[derive(Clone, Default)]
pub struct Index {
    pub store: MemoryStore,
    /// Every transaction so far, in the order in which it was first added.
    pub history: Vec<Transaction>,
    pub settings: Vec<(String, String)>,
    pub height: u32,
    rank: u32,
    signed: u32,
    mempool: Option<Mempool>,
}

#[derive(Clone)]
struct Mempool {
    under: MemoryStore,
    transactions: Vec<Transaction>,
}

/// Writing.
impl Index {
    /// A transaction that is not added yet, so that others can refer to it first.
    pub fn sign(&mut self, author: User, outputs: &[TxOut]) -> Transaction {
        let author = Account::new(author);
        self.signed += 1;
        let input = TxIn {
            previous_output: OutPoint::new(Txid::all_zeros(), self.signed),
            script_sig: script::pushes(&[&[0x41; 65], &author.public_key()]).into(),
            ..TxIn::default()
        };
        let tx = Tx::from(&bitcoin::Transaction {
            version: transaction::Version::TWO,
            lock_time: absolute::LockTime::ZERO,
            input: vec![input],
            output: outputs.into(),
        });
        let spent = SpentOutput {
            satoshis: 100_000_000,
            script: author.script(),
        };
        Transaction {
            spent: vec![Some(spent)],
            ..unplaced(&tx)
        }
    }

    /// Adds to the tip's block, or to the mempool once that is open. Returns the number of writes.
    pub fn add(&mut self, transaction: &Transaction) -> usize {
        self.rank += 1;
        let pending = self.mempool.is_some();
        let placed = Transaction {
            rank: self.rank,
            ..self.placed(transaction, pending)
        };
        let writes = apply(&mut self.store, &placed);
        self.mempool
            .iter_mut()
            .for_each(|mempool| mempool.transactions.push(placed.clone()));
        self.history.push(placed);
        writes
    }

    pub fn send(&mut self, author: User, outputs: &[TxOut]) -> Txid {
        let transaction = self.sign(author, outputs);
        self.add(&transaction);
        id(&transaction)
    }

    pub fn act(&mut self, author: User, code: u8, fields: &[&[u8]]) -> Txid {
        self.send(author, &[memo(code, fields)])
    }

    pub fn post(&mut self, author: User, text: &str) -> Txid {
        self.act(author, POST, &[text.as_bytes()])
    }

    pub fn reply(&mut self, author: User, parent: Txid) -> Txid {
        self.act(author, REPLY, &[&wire(parent), b"a reply"])
    }

    pub fn like(&mut self, author: User, post: Txid) -> Txid {
        self.act(author, LIKE, &[&wire(post)])
    }

    pub fn tip(&mut self, author: User, post: Txid, payee: User, satoshis: u64) -> Txid {
        self.send(author, &[memo(LIKE, &[&wire(post)]), pay(payee, satoshis)])
    }

    /// What is added from here to the next block is pending.
    pub fn open_mempool(&mut self) {
        self.mempool = Some(Mempool {
            under: self.store.clone(),
            transactions: Vec::new(),
        });
    }

    /// Starts a block, with all that is pending.
    pub fn next_block(&mut self) {
        self.next_block_without(&[]);
    }

    /// Those in `left` stay pending and keep their ranks, and the mempool stays open for them.
    pub fn next_block_without(&mut self, left: &[Txid]) {
        self.height += 1;
        let Some(Mempool {
            under,
            transactions,
        }) = self.mempool.take()
        else {
            return;
        };
        self.store = under;
        let (waiting, mined): (Vec<_>, _) = transactions
            .into_iter()
            .partition(|it| left.contains(&id(it)));
        for transaction in mined {
            let placed = self.placed(&transaction, false);
            apply(&mut self.store, &placed);
        }
        if !waiting.is_empty() {
            let under = self.store.clone();
            let transactions: Vec<_> = waiting.iter().map(|it| self.placed(it, true)).collect();
            for transaction in &transactions {
                apply(&mut self.store, transaction);
            }
            self.mempool = Some(Mempool {
                under,
                transactions,
            });
        }
    }

    fn placed(&self, transaction: &Transaction, pending: bool) -> Transaction {
        let waited = if pending { transaction.rank.max(1) } else { 0 };
        Transaction {
            height: self.height + u32::from(pending),
            seen: u64::from(self.time()) * 1000 + u64::from(waited),
            pending,
            ..transaction.clone()
        }
    }

    fn time(&self) -> u32 {
        FIRST_TIME + self.height * BLOCK_SECONDS
    }
}

/// Reading.
impl Index {
    /// The status and the body.
    pub fn get(&self, url: impl Display) -> (u16, String) {
        let url = url.to_string();
        let (path, query) = url.split_once('?').unwrap_or((&url, ""));
        let request = Request {
            method: "GET".into(),
            path: path.into(),
            query: query.into(),
        };
        let context = Context {
            network: Network::Regtest,
            start_height: 0,
            tip: Some(Block {
                height: self.height,
                hash: vec![0; 32],
                time: self.time(),
            }),
            final_height: self.height.checked_sub(10),
            node_height: Some(self.height),
            settings: self.settings.clone(),
        };
        let response = Memo::query(&self.store, &context, &request);
        (response.status, String::from_utf8(response.body).unwrap())
    }

    #[track_caller]
    pub fn json(&self, url: impl Display) -> Value {
        let (status, body) = self.get(&url);
        assert_eq!(status, 200, "{url}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    /// A `/v1` page's items, and its `next`.
    #[track_caller]
    pub fn page(
        &self,
        url: impl Display,
        limit: usize,
        cursor: &str,
    ) -> (Vec<Value>, Option<String>) {
        let page = self.json(with_query(url, format!("limit={limit}&cursor={cursor}")));
        assert!(list(&page["items"]).len() <= limit);
        (
            list(&page["items"]).into(),
            page["next"].as_str().map(Into::into),
        )
    }

    /// The items of every `/v1` page.
    #[track_caller]
    pub fn all(&self, url: impl Display, limit: usize) -> Vec<Value> {
        self.all_from(url, limit, Some(String::new()))
    }

    #[track_caller]
    pub fn all_from(
        &self,
        url: impl Display,
        limit: usize,
        mut next: Option<String>,
    ) -> Vec<Value> {
        let mut all = Vec::new();
        while let Some(cursor) = next {
            let items;
            (items, next) = self.page(&url, limit, &cursor);
            assert_ne!(next, Some(cursor), "{url} does not move on");
            all.extend(items);
        }
        all
    }

    /// The `field` of every PSF page, each of which must be full or the last.
    #[track_caller]
    pub fn all_psf(&self, url: impl Display, field: &str, limit: usize) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let page = self.json(with_query(
                &url,
                format!("limit={limit}&offset={}", all.len()),
            ));
            let items = list(&page[field]);
            assert!(all.is_empty() || !items.is_empty(), "{url} promised more");
            all.extend_from_slice(items);
            if page["pagination"]["hasMore"] == false {
                assert_eq!(page["pagination"]["total"], all.len(), "{url}");
                return all;
            }
            assert_eq!(items.len(), limit, "{url}");
        }
    }
}

/// With no place in a chain, and its spent outputs unknown.
pub fn unplaced(tx: &Tx) -> Transaction {
    Transaction {
        txid: wire(tx.txid()).into(),
        raw: tx.bytes().into(),
        spent: Vec::new(),
        height: 0,
        rank: 0,
        seen: 0,
        pending: false,
    }
}

pub fn with_query(url: impl Display, more: impl Display) -> String {
    let url = url.to_string();
    let separator = if url.contains('?') { '&' } else { '?' };
    format!("{url}{separator}{more}")
}

fn apply(store: &mut MemoryStore, transaction: &Transaction) -> usize {
    let writes = Memo::apply(store, Network::Regtest, transaction);
    store.commit(transaction, &writes);
    writes.len()
}
