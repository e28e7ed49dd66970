//! Made-up words in several scripts, drawn as unevenly as real ones are.

use fastrand::Rng;

const WORDS: usize = 30_000;
const ONSETS: [&str; 24] = [
    "", "b", "c", "d", "f", "g", "h", "l", "m", "n", "p", "r", "s", "t", "v", "w", "th", "st",
    "ch", "pr", "k", "sh", "tr", "j",
];
const RHYMES: [&str; 20] = [
    "a", "e", "i", "o", "u", "an", "en", "in", "on", "er", "or", "es", "ed", "ing", "ou", "ea",
    "at", "al", "y", "é",
];
/// Cyrillic, Han, Hiragana, Arabic and emoji, as a first code point and a count.
const SCRIPTS: [(u32, u32); 5] = [
    (0x430, 32),
    (0x4e00, 2000),
    (0x3042, 80),
    (0x627, 20),
    (0x1f600, 60),
];

#[derive(Clone)]
pub struct Language {
    /// The commonest first.
    words: Vec<String>,
}

impl Language {
    /// The rank of the commonest tag.
    pub const FIRST_TAG: usize = 25;

    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let word = |rank: usize| -> String {
            let syllables = 0..1 + rng.usize(..=rank.max(1).ilog10() as usize * 3 / 4);
            match SCRIPTS.get(rng.usize(..50)).filter(|_| rank > 20) {
                Some(&(first, count)) => (0..=syllables.end)
                    .filter_map(|_| char::from_u32(first + rng.u32(..count)))
                    .collect(),
                None => (syllables
                    .flat_map(|_| [rng.choice(ONSETS), rng.choice(RHYMES)])
                    .flatten())
                .collect(),
            }
        };
        Self {
            words: (0..WORDS).map(word).collect(),
        }
    }

    /// Makes one word in a hundred a tag, and a rare one an address.
    pub fn with_tags(mut self) -> Self {
        (self.words.iter_mut().skip(Self::FIRST_TAG).step_by(100)).for_each(|it| it.insert(0, '#'));
        self.words[100] = super::Account::new(0).address("bchreg");
        self
    }

    /// Rank 0 is the commonest.
    pub fn word(&self, rank: usize) -> &str {
        &self.words[rank]
    }

    /// One of the `among` commonest, by Zipf's law.
    pub(super) fn draw(&self, rng: &mut Rng, among: usize) -> &str {
        self.word((among.min(WORDS) as f64).powf(rng.f64()) as usize - 1)
    }
}
