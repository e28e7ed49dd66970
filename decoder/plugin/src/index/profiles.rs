//! Names, profile texts and pictures. The latest of each wins.

use alloc::string::ToString;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, Network, Text};

use super::accounts::{ACCOUNTS, Account, TOTALS};
use super::bylines;
use super::entries::{ENTRIES, Entry};
use super::search::{self, Corpus, Filter, Term};
use crate::store::{Batch, Position, Reader, Table};

/// Accounts with a profile text and a mined post: newest post first, then by address.
pub const RECENT_PROFILES: Table<([u8; 4], AddressText), KeyHash> =
    Table::new(0x05, "psf recent profile");

/// A longer text is not read again for search, or each rename would pay for it.
const REREAD_BYTES: u32 = 1024;

/// The part of a CashAddr that holds the hash.
type AddressText = [u8; 34];

#[derive(Clone, Copy)]
pub enum Field {
    Name,
    Profile,
    Picture,
}

/// The action that last set a field.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Setting {
    pub position: Position,
    /// Zero if it cleared the field.
    pub length: u32,
}

/// An account's name and profile text, which are what search looks at.
pub struct Description {
    pub account: KeyHash,
    pub name: Option<Entry>,
    pub profile: Option<Entry>,
}

impl Description {
    pub fn holds(&self, term: &Term) -> bool {
        (self.name.iter().chain(&self.profile)).any(|entry| term.is_in(entry.text()))
    }
}

impl Account {
    /// Where search finds the account: its latest name or profile text.
    fn described_at(&self) -> Option<Position> {
        let settings = [self.name, self.profile].into_iter().flatten();
        settings.map(|setting| setting.position).max()
    }

    /// The height under which `RECENT_PROFILES` lists it.
    fn listed_height(&self) -> Option<u32> {
        Some(self.profile.and(self.newest_mined_psf_post)?.height)
    }
}

pub fn set(batch: &mut Batch, entry: &Entry, field: Field, text: Text) {
    let setting = Some(Setting {
        position: entry.position,
        length: text.0.len() as u32,
    });
    update_account(batch, entry.author, |account| match field {
        Field::Name => account.name = setting,
        Field::Profile => account.profile = setting,
        Field::Picture => account.picture = setting,
    });
    bylines::set(batch, entry, field, text);
}

/// Files the author for search if a transaction changed its name or profile text.
/// It runs once per transaction: once per output would exceed the allowance of fuel.
pub fn make_findable(batch: &mut Batch, entries: &[Entry]) {
    let Some(latest) = entries.iter().rfind(|entry| {
        matches!(
            entry.action(),
            Action::SetName { .. } | Action::SetProfile { .. }
        )
    }) else {
        return;
    };
    let account = batch.get(&ACCOUNTS, &latest.author).unwrap_or_default();
    let mut filter = Filter::default();
    for setting in [account.name, account.profile].into_iter().flatten() {
        let is_short = setting.length <= REREAD_BYTES;
        let entry = is_short.then(|| batch.get(&ENTRIES, &setting.position));
        filter.include(
            &entry
                .flatten()
                .map_or(Filter::FULL, |entry| Filter::of(entry.text())),
        );
    }
    search::add(batch, Corpus::People, latest.position, &filter);
}

/// Changes an account, and moves it in `RECENT_PROFILES` to match.
pub fn update_account(batch: &mut Batch, id: KeyHash, change: impl FnOnce(&mut Account)) {
    let mut listed = None;
    let account = batch.update(&ACCOUNTS, &id, |account| {
        listed = account.listed_height();
        change(account);
    });
    if let Some(height) = account
        .listed_height()
        .filter(|&height| listed != Some(height))
    {
        let address = address_text(id);
        let key = |height: u32| ((!height).to_be_bytes(), address);
        match listed {
            Some(listed) => batch.delete(&RECENT_PROFILES, &key(listed)),
            None => _ = batch.update(&TOTALS, &(), |totals| totals.profiles += 1),
        }
        batch.put(&RECENT_PROFILES, &key(height), &id);
    }
}

fn address_text(account: KeyHash) -> AddressText {
    let network = Network::Mainnet;
    let address = account.address(network).to_string();
    let payload = &address.as_bytes()[network.prefix().len() + 1..];
    *payload
        .first_chunk()
        .expect("a CashAddr is longer than its hash")
}

impl Reader<'_> {
    /// `None` if a later name or profile text has replaced `entry` in search.
    pub fn description_ending_at(self, entry: &Entry) -> Option<Description> {
        let account = self.account(entry.author);
        (account.described_at() == Some(entry.position)).then(|| Description {
            account: entry.author,
            name: self.setting(account.name),
            profile: self.setting(account.profile),
        })
    }

    pub fn setting(self, setting: Option<Setting>) -> Option<Entry> {
        self.shown_entry(setting?.position)
    }

    /// Nothing if the field was cleared.
    pub fn filled_setting(self, setting: Option<Setting>) -> Option<Entry> {
        self.setting(setting.filter(|setting| setting.length > 0))
    }
}
