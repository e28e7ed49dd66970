//! The addresses of strangers, from DNS seeds and from peers. Only `--public` uses them.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use super::peer::PeerId;
use crate::routable::is_routable;

/// For each of: those that have served, those from seeds, and those from peers.
const KEPT: usize = 1000;
/// So that no peer fills the book with its friends.
const FROM_ONE_PEER: usize = 50;
const RETRY_TIME: Duration = Duration::from_secs(60);
const BAN_TIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct AddressBook {
    records: BTreeMap<SocketAddr, Record>,
    told: HashMap<PeerId, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Served,
    Seed,
    Peer,
    Banned,
}

struct Record {
    origin: Origin,
    not_before: Instant,
    /// Others then go first, so that stale addresses cannot crowd out the seeds'.
    is_tried: bool,
}

impl AddressBook {
    /// From the lines of [`Self::served`].
    pub fn load(text: &str) -> Self {
        let mut book = Self::default();
        text.lines()
            .flat_map(str::parse)
            .for_each(|it| book.add(it, Origin::Served));
        book
    }

    pub fn served(&self) -> String {
        let served = self
            .records
            .iter()
            .filter(|(_, it)| it.origin == Origin::Served);
        served.map(|(address, _)| format!("{address}\n")).collect()
    }

    pub fn seed(&mut self, addresses: Vec<SocketAddr>) {
        addresses
            .into_iter()
            .for_each(|it| self.add(it, Origin::Seed));
    }

    /// A peer must not aim the host at its own machine or network, or at a port below 1024.
    pub fn learn(&mut self, from: PeerId, addresses: impl Iterator<Item = SocketAddr>) {
        let room = FROM_ONE_PEER - self.told.get(&from).unwrap_or(&0);
        for address in addresses
            .filter(|it| is_routable(it.ip()) && it.port() >= 1024)
            .take(room)
        {
            *self.told.entry(from).or_default() += 1;
            self.add(address, Origin::Peer);
        }
    }

    /// One to try now, from another network than any in `taken`, since one owner may have a whole network.
    pub fn pick(&mut self, taken: &[SocketAddr]) -> Option<SocketAddr> {
        let now = Instant::now();
        let is_free = |address: &SocketAddr| taken.iter().all(|it| !is_near(*it, *address));
        let due = self
            .records
            .iter_mut()
            .filter(|(address, it)| it.not_before <= now && is_free(address));
        let (&address, record) =
            due.min_by_key(|(_, it)| (it.is_tried, it.origin == Origin::Peer, fastrand::u32(..)))?;
        (record.not_before, record.is_tried) = (now + RETRY_TIME, true);
        Some(address)
    }

    pub fn has_served(&mut self, address: SocketAddr) {
        if self
            .records
            .get(&address)
            .is_none_or(|it| it.origin != Origin::Served)
        {
            self.set(address, Origin::Served, RETRY_TIME);
        }
    }

    /// One that has served is kept, since it may be this machine that is offline.
    pub fn has_left(&mut self, (peer, address): (PeerId, SocketAddr), is_at_fault: bool) {
        self.told.remove(&peer);
        if is_at_fault {
            self.set(address, Origin::Banned, BAN_TIME);
        } else if self
            .records
            .get(&address)
            .is_some_and(|it| it.origin != Origin::Served)
        {
            self.records.remove(&address);
        }
    }

    fn add(&mut self, address: SocketAddr, origin: Origin) {
        if !self.records.contains_key(&address) {
            self.set(address, origin, Duration::ZERO);
        }
    }

    fn set(&mut self, address: SocketAddr, origin: Origin, pause: Duration) {
        let alike = Vec::from_iter(
            self.records
                .iter()
                .filter(|(_, it)| it.origin == origin)
                .map(|(&it, _)| it),
        );
        if alike.len() >= KEPT {
            self.records.remove(&alike[fastrand::usize(..alike.len())]);
        }
        self.records.insert(
            address,
            Record {
                origin,
                not_before: Instant::now() + pause,
                is_tried: !pause.is_zero(),
            },
        );
    }
}

/// In one /16, or for IPv6 one /32.
fn is_near(a: SocketAddr, b: SocketAddr) -> bool {
    match (a.ip(), b.ip()) {
        _ if !is_routable(a.ip()) => a == b,
        (IpAddr::V4(a), IpAddr::V4(b)) => a.octets()[..2] == b.octets()[..2],
        (IpAddr::V6(a), IpAddr::V6(b)) => a.segments()[..2] == b.segments()[..2],
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(book: &mut AddressBook) -> Vec<String> {
        let mut picked =
            Vec::from_iter(std::iter::from_fn(|| book.pick(&[])).map(|it| it.to_string()));
        picked.sort();
        picked
    }

    #[test]
    fn only_routable_addresses_are_learnt() {
        let told = [
            "127.0.0.1:8333",
            "10.1.2.3:8333",
            "172.16.0.1:8333",
            "192.168.1.1:8333",
            "169.254.1.1:8333",
            "100.64.0.1:8333",
            "0.0.0.0:8333",
            "224.0.0.1:8333",
            "255.255.255.255:8333",
            "192.0.2.1:8333",
            "198.18.0.1:8333",
            "[::1]:8333",
            "[fe80::1]:8333",
            "[fc00::1]:8333",
            "[::ffff:10.0.0.1]:8333",
            "[64:ff9b::a00:1]:8333",
            "[2002:a00:1::]:8333",
            "[2001:db8::1]:8333",
            "44.1.1.1:25",
            "44.1.1.1:8333",
            "[2a01::1]:8333",
        ];
        let mut book = AddressBook::default();
        book.learn(1, told.iter().map(|it| it.parse().unwrap()));
        assert_eq!(all(&mut book), ["44.1.1.1:8333", "[2a01::1]:8333"]);
    }

    #[test]
    fn peers_cannot_fill_the_book_or_crowd_out_those_that_have_served() {
        let mut book = AddressBook::load("44.0.0.1:8333\nnonsense\n");
        let flood = |peer: u8| (0..=255).map(move |it| SocketAddr::from(([45, peer, it, 1], 8333)));
        (0..2).for_each(|_| book.learn(0, flood(0)));
        assert_eq!(book.records.len(), 1 + FROM_ONE_PEER);
        (1..30).for_each(|peer| book.learn(peer.into(), flood(peer)));
        assert_eq!(
            (book.records.len(), &*book.served()),
            (1 + KEPT, "44.0.0.1:8333\n")
        );
    }

    #[test]
    fn a_neighbour_of_a_peer_and_one_that_was_at_fault_are_not_picked() {
        let [peer, neighbour, faulty] =
            ["44.1.1.1:8333", "44.1.2.2:8333", "45.1.1.1:8333"].map(|it| it.parse().unwrap());
        let mut book = AddressBook::default();
        book.has_left((1, faulty), true);
        book.seed(vec![neighbour, faulty]);
        assert_eq!(
            [book.pick(&[peer]), book.pick(&[])],
            [None, Some(neighbour)]
        );
    }
}
