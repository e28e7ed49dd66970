//! A host that has indexed the whole story, and ways to name the story's parts.

use std::fmt::Display;

use memo_testkit::story::{Post, State};
use memo_testkit::{Account, ChainBuilder, Host, NodeConfig, OutPoint, SimNode, Story, Txid, slp};
use serde_json::{Value, json};

use crate::story::final_chain;
use crate::support::{record, text};
use crate::tokens::{transfer, with_tokens};

pub struct Told {
    pub story: Story,
    pub state: State,
    pub host: Host,
    pub node: SimNode,
}

impl Told {
    /// With an empty mempool.
    pub fn confirmed() -> Self {
        let story = Story::load();
        let node = final_chain(&story, NodeConfig::default());
        Self {
            state: story.expected.confirmed.clone(),
            host: Host::synced(&node),
            story,
            node,
        }
    }

    /// Also with the routes for wallets and tokens. Returns a token and its sale, which are pending.
    pub fn with_every_route() -> (Self, Txid, Txid) {
        let mut told = Self::confirmed();
        let (mut chain, maker) = (
            ChainBuilder::on_top_of(told.node.blocks(), 1),
            Account::new(0),
        );
        let token = transfer(
            &mut chain,
            &slp::genesis(slp::FUNGIBLE, "T", None, 1),
            &[],
            &[maker],
        );
        let sale = transfer(
            &mut chain,
            &slp::listing(OutPoint::new(token, 1), 1000),
            &[],
            &[],
        );
        told.node.connect(chain.tip());
        chain
            .pending()
            .iter()
            .for_each(|it| told.node.add_to_mempool(it));
        told.host = with_tokens(&told.node).with("BROADCAST", true);
        told.host.start();
        told.host.wait_for_mempool(&told.node);
        (told, token, sale)
    }

    /// With the story's last mempool.
    pub fn with_mempool() -> Self {
        let story = Story::load();
        let node = story.final_node(NodeConfig::default());
        let mut host = Host::synced(&node);
        for txid in node.mempool() {
            host.wait_for("the mempool", |host| record(host, "ptx", txid));
        }
        Self {
            state: story.expected.with_mempool.clone(),
            host,
            story,
            node,
        }
    }

    /// The one transaction whose label starts so.
    #[track_caller]
    pub fn tx(&self, label: &str) -> Txid {
        self.only(|tx| tx.label.starts_with(label))
    }

    /// The one transaction with this label and signer.
    #[track_caller]
    pub fn tx_by(&self, user: &str, label: &str) -> Txid {
        self.only(|tx| tx.label == label && tx.signer.as_deref() == Some(user))
    }

    #[track_caller]
    fn only(&self, is_it: impl Fn(&memo_testkit::story::StoryTx) -> bool) -> Txid {
        let found: Vec<_> = self.story.txs.iter().filter(|(_, tx)| is_it(tx)).collect();
        assert_eq!(found.len(), 1);
        *found[0].0
    }

    pub fn address(&self, user: &str) -> &str {
        self.story.address(user)
    }

    pub fn hash(&self, user: &str) -> String {
        const_hex::encode(self.story.users[user].key_hash)
    }

    pub fn height(&self, txid: Txid) -> u32 {
        let holds = |&height: &u32| {
            self.node
                .block_at(height)
                .unwrap()
                .txs()
                .iter()
                .any(|tx| tx.txid() == txid)
        };
        (0..=self.node.height()).rfind(holds).expect("it is mined")
    }

    /// Its block's time in milliseconds.
    pub fn seen(&self, txid: Txid) -> u64 {
        u64::from(self.node.block_at(self.height(txid)).unwrap().header().time) * 1000
    }

    /// Adds PSF's `seen` and `blockHeight`.
    pub fn stamped(&self, txid: Txid, mut record: Value) -> Value {
        record["seen"] = json!(self.seen(txid));
        record["blockHeight"] = json!(self.height(txid));
        record
    }

    /// Adds `txid` and `addr` too.
    pub fn signed(&self, txid: Txid, mut record: Value) -> Value {
        record["txid"] = json!(txid);
        record["addr"] = json!(self.address(self.story.txs[&txid].signer.as_ref().unwrap()));
        self.stamped(txid, record)
    }

    /// A list without the transactions that no expected state mentions.
    #[track_caller]
    pub fn settled(&self, list: &Value) -> Vec<Value> {
        let is_open = |item: &Value| {
            item["txid"]
                .as_str()
                .is_some_and(|it| self.story.is_open(it.parse().unwrap()))
        };
        let items = list.as_array().expect("a list").iter();
        items.filter(|item| !is_open(item)).cloned().collect()
    }

    /// The settled items of every `/v1` page.
    #[track_caller]
    pub fn all(&self, url: impl Display) -> Value {
        let url = url.to_string();
        let separator = if url.contains('?') { '&' } else { '?' };
        let (mut all, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self
                .host
                .json(&format!("{url}{separator}limit=3&cursor={cursor}"));
            all.extend(self.settled(&page["items"]));
            match &page["next"] {
                Value::Null => return all.into(),
                next => cursor = text(next).into(),
            }
        }
    }

    pub fn posts(&self, keep: impl Fn(&Post) -> bool) -> Vec<Txid> {
        let posts = self.state.posts.iter().filter(|(_, post)| keep(post));
        posts.map(|(&txid, _)| txid).collect()
    }
}

pub fn shown_text(post: &Post) -> String {
    post.text.clone().unwrap_or_else(|| {
        String::from_utf8_lossy(&const_hex::decode(post.text_hex.as_ref().unwrap()).unwrap()).into()
    })
}

pub fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

/// What a JSON pointer finds in each item of a list.
#[track_caller]
pub fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let items = list.as_array().expect("a list").iter();
    items
        .map(|item| text(item.pointer(pointer).expect("the field")))
        .collect()
}
