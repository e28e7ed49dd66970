//! What the made-up crowd says once the recorded story is over.

use fastrand::Rng;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, Txid};

/// A topic if it has one, the post, and a reply to it.
const EXCHANGES: [(&str, &str, &str); 12] = [
    (
        "",
        "Good morning from a very foggy harbour. #weather",
        "Same fog here, fifty miles inland.",
    ),
    (
        "gardening",
        "The beans have outgrown their poles again.",
        "Let them climb the fence. Mine love it.",
    ),
    (
        "",
        "Is there a word for the smell before rain? #weather",
        "Petrichor is after. Before, it is ozone.",
    ),
    (
        "cooking",
        "Third try at sourdough, and it finally rose 🍞",
        "What did you change?",
    ),
    (
        "",
        "今日は川沿いを歩きました。#散歩",
        "いいですね。桜はもう咲いていますか？",
    ),
    (
        "music",
        "Learning the cello at forty. The neighbours are patient.",
        "Keep going. It gets better by spring.",
    ),
    (
        "",
        "Paid for coffee with a tip that I got here yesterday.",
        "Then the next one is on you.",
    ),
    (
        "books",
        "Finished a novel on the night train and missed my stop.",
        "That is the best review a book can get.",
    ),
    (
        "",
        "¿Alguien sabe de un buen café cerca de la estación?",
        "El de la esquina, con la puerta verde.",
    ),
    (
        "gardening",
        "Frost is forecast. Cover your seedlings tonight!",
        "Thank you, just in time.",
    ),
    (
        "",
        "Fixed the bicycle with one spanner and a lot of hope. #repairs",
        "Hope is a load-bearing part.",
    ),
    (
        "cooking",
        "Unpopular opinion: soup is better on the second day.",
        "That is a very popular opinion.",
    ),
];

pub struct Chatter {
    rng: Rng,
    people: u8,
    posts: usize,
    /// The latest post, its author, and the reply that it has yet to get.
    latest: Option<(Txid, Account, Option<&'static str>)>,
}

impl Chatter {
    /// Of the accounts from 0 up to `people`.
    pub fn new(people: u8) -> Self {
        Self {
            rng: Rng::with_seed(1),
            people,
            posts: 0,
            latest: None,
        }
    }

    /// Makes one action pending.
    pub fn act(&mut self, chain: &mut ChainBuilder) {
        let someone = Account::signing(self.rng.u8(..self.people));
        let latest = self
            .latest
            .as_mut()
            .filter(|(_, author, _)| *author != someone);
        match (self.rng.u8(..5), latest) {
            (0, Some((post, _, _))) => _ = chain.memo(&someone, 0x04, &[&wire(*post)]),
            (1, Some((post, author, _))) => {
                let like = chain.tx(&someone).memo(0x04, &[&wire(*post)]);
                like.pay(author, 500 * self.rng.u64(2..20)).send();
            }
            (2, Some((post, _, reply @ Some(_)))) => {
                chain.memo(
                    &someone,
                    0x03,
                    &[&wire(*post), reply.take().unwrap_or_default().as_bytes()],
                );
            }
            _ => {
                let (topic, text, reply) = EXCHANGES[self.posts % EXCHANGES.len()];
                let post = match topic {
                    "" => chain.memo(&someone, 0x02, &[text.as_bytes()]),
                    _ => chain.memo(&someone, 0x0c, &[topic.as_bytes(), text.as_bytes()]),
                };
                self.posts += 1;
                self.latest = Some((post, someone, Some(reply)));
            }
        }
    }
}
