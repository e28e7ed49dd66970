//! Accounts that act at random, and at each other.

use std::iter::repeat_n;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use fastrand::Rng;

use super::{Account, ChainBuilder, Language};
use crate::script::{self, wire};

const WORDS: [&str; 32] = [
    "the",
    "a",
    "of",
    "and",
    "today",
    "cash",
    "block",
    "garden",
    "coffee",
    "music",
    "weather",
    "friends",
    "tomato",
    "river",
    "market",
    "hello",
    "reading",
    "window",
    "morning",
    "thanks",
    "question",
    "freedom",
    "travel",
    "Bitcoin",
    "Memo",
    "café",
    "mañana",
    "привет",
    "世界",
    "こんにちは",
    "مرحبا",
    "🌿",
];
const TOPICS: [&str; 8] = [
    "bch",
    "memo",
    "news",
    "Music",
    "gardening",
    "art",
    "日本語",
    "test",
];
const LANGUAGE_TOPICS: usize = 3000;
/// Most references go to one of the latest so many targets.
const RECENT: usize = 50;

#[derive(Clone, Copy)]
enum Deed {
    Name,
    Post,
    Reply,
    Like,
    TippedLike,
    Profile,
    Picture,
    Follow,
    Unfollow,
    Repost,
    TopicMessage,
    TopicFollow,
    TopicUnfollow,
    Poll,
    PollOption,
    Vote,
    Mute,
    Unmute,
    Send,
    Alias,
    Malformed,
}

/// Percentages.
const MIX: [(Deed, usize); 21] = [
    (Deed::Name, 2),
    (Deed::Post, 20),
    (Deed::Reply, 15),
    (Deed::Like, 20),
    (Deed::TippedLike, 10),
    (Deed::Profile, 1),
    (Deed::Picture, 1),
    (Deed::Follow, 6),
    (Deed::Unfollow, 1),
    (Deed::Repost, 2),
    (Deed::TopicMessage, 8),
    (Deed::TopicFollow, 2),
    (Deed::TopicUnfollow, 1),
    (Deed::Poll, 1),
    (Deed::PollOption, 2),
    (Deed::Vote, 3),
    (Deed::Mute, 1),
    (Deed::Unmute, 1),
    (Deed::Send, 1),
    (Deed::Alias, 1),
    (Deed::Malformed, 1),
];

/// A transaction that others can refer to, and the index of its author.
type Target = (Txid, u32);

/// A seeded source of every social action, by accounts of which the first few do the most.
#[derive(Clone)]
pub struct Crowd {
    rng: Rng,
    accounts: Vec<Account>,
    posts: Vec<Target>,
    polls: Vec<Target>,
    options: Vec<Target>,
    /// In place of the few `WORDS` and `TOPICS`.
    language: Option<Language>,
}

impl Crowd {
    /// Made of the accounts from 0 up to `accounts`.
    pub fn new(seed: u64, accounts: u32) -> Self {
        assert!(accounts > 0, "a crowd needs an account");
        Self {
            rng: Rng::with_seed(seed),
            accounts: (0..accounts).map(Account::new).collect(),
            posts: Vec::new(),
            polls: Vec::new(),
            options: Vec::new(),
            language: None,
        }
    }

    #[must_use]
    pub fn speaking(self, language: Language) -> Self {
        let language = Some(language);
        Self { language, ..self }
    }

    /// Makes one Memo transaction pending.
    pub fn act(&mut self, chain: &mut ChainBuilder) -> Txid {
        let author = self.someone();
        self.act_as(chain, &author)
    }

    /// The first 1% of accounts come up about a third of the time.
    pub(super) fn someone(&mut self) -> Account {
        let draw = self.rng.f64();
        let skewed = draw * draw * draw * draw;
        self.accounts[(skewed * self.accounts.len() as f64) as usize]
    }

    pub(super) fn act_as(&mut self, chain: &mut ChainBuilder, author: &Account) -> Txid {
        let (deed, (target, target_author)) = self.deed();
        let target = wire(target);
        let other = self.someone();
        let hash = other.key_hash();
        let topic = match &self.language {
            Some(language) => language.draw(&mut self.rng, LANGUAGE_TOPICS),
            None => TOPICS[self.rng.usize(..TOPICS.len())],
        };
        let topic: &[u8] = &Vec::from(topic);
        let sats = self.rng.u64(546..10_000);
        let tx = chain.tx(author);
        let tx = if self.rng.u8(..4) == 0 {
            tx.schnorr()
        } else {
            tx
        };
        let tx = match deed {
            Deed::Name => tx.memo(0x01, &[&self.text(20)]),
            Deed::Post => tx.memo(0x02, &[&self.text(217)]),
            Deed::Reply => tx.memo(0x03, &[&target, &self.text(184)]),
            Deed::Like => tx.memo(0x04, &[&target]),
            Deed::TippedLike => tx
                .memo(0x04, &[&target])
                .pay(&self.accounts[target_author as usize], sats),
            Deed::Profile => tx.memo(0x05, &[&self.text(217)]),
            Deed::Follow => tx.memo(0x06, &[&hash]),
            Deed::Unfollow => tx.memo(0x07, &[&hash]),
            Deed::Picture => tx.memo(
                0x0a,
                &[format!("https://example.com/{}.png", self.rng.u32(..)).as_bytes()],
            ),
            Deed::Repost => tx.memo(0x0b, &[&target, &self.text(60)]),
            Deed::TopicMessage => tx.memo(0x0c, &[topic, &self.text(200)]),
            Deed::TopicFollow => tx.memo(0x0d, &[topic]),
            Deed::TopicUnfollow => tx.memo(0x0e, &[topic]),
            Deed::Poll => tx.memo(0x10, &[&[self.rng.u8(1..=2)], &[2], &self.text(100)]),
            Deed::PollOption => tx.memo(0x13, &[&target, &self.text(30)]),
            Deed::Vote => tx.memo(0x14, &[&target, &self.text(30)]),
            Deed::Mute => tx.memo(0x16, &[&hash]),
            Deed::Unmute => tx.memo(0x17, &[&hash]),
            Deed::Send => tx.memo(0x24, &[&hash, &self.text(60)]).pay(&other, sats),
            Deed::Alias => tx.memo(0x26, &[&hash, &self.text(20)]),
            Deed::Malformed => tx.output(0, &self.malformed_script()),
        };
        let txid = tx.send();
        let made = (txid, author.index());
        match deed {
            Deed::Post | Deed::Reply | Deed::TopicMessage => self.posts.push(made),
            Deed::Poll => self.polls.push(made),
            Deed::PollOption => self.options.push(made),
            _ => {}
        }
        txid
    }

    /// Draws until the deed needs no target, or has one.
    fn deed(&mut self) -> (Deed, Target) {
        loop {
            let mut percent = MIX.iter().flat_map(|&(deed, share)| repeat_n(deed, share));
            let deed = percent
                .nth(self.rng.usize(..100))
                .expect("the shares add up to 100");
            let targets = match deed {
                Deed::Reply | Deed::Like | Deed::TippedLike | Deed::Repost => &self.posts,
                Deed::PollOption => &self.polls,
                Deed::Vote => &self.options,
                _ => return (deed, (Txid::all_zeros(), 0)),
            };
            let oldest = if self.rng.u8(..5) > 0 {
                targets.len().saturating_sub(RECENT)
            } else {
                0
            };
            if !targets.is_empty() {
                return (deed, targets[self.rng.usize(oldest..targets.len())]);
            }
        }
    }

    /// At least one word, and at most `max_bytes`.
    fn text(&mut self, max_bytes: usize) -> Vec<u8> {
        let limit = self.rng.usize(..=max_bytes);
        let mut word = || match &self.language {
            Some(language) => language.draw(&mut self.rng, usize::MAX).as_bytes(),
            None => WORDS[self.rng.usize(..WORDS.len())].as_bytes(),
        };
        let mut text = word().to_vec();
        loop {
            let next = word();
            if text.len() + 1 + next.len() > limit {
                return text;
            }
            text.push(b' ');
            text.extend(next);
        }
    }

    fn malformed_script(&mut self) -> Vec<u8> {
        match self.rng.u8(..4) {
            0 => script::memo(0x02, &[]),
            1 => script::memo(0x04, &[&[7; 31]]),
            2 => script::memo(0x7f, &[b"unknown action"]),
            _ => [&script::memo(0x02, &[])[..], &[40], b"cut short"].concat(),
        }
    }
}
