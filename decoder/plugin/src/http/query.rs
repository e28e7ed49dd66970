use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::{Address, AddressError, KeyHash, Network, Txid};
use percent_encoding::percent_decode_str;

use super::Refusal;
use super::texts::TextAllowance;
use crate::contract::{Context, Request, Transaction, View};
use crate::index::relations::MUTES;
use crate::index::tokens;
use crate::store::{Reader, Store};

/// One request, and the snapshot that answers it.
pub struct Query<'a> {
    pub context: &'a Context,
    pub request: &'a Request,
    /// With pending actions.
    pub state: Reader<'a>,
    pub confirmed: Reader<'a>,
    pub texts: TextAllowance,
    store: &'a dyn Store,
    /// The path's come first.
    parameters: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

impl<'a> Query<'a> {
    pub fn new(store: &'a dyn Store, context: &'a Context, request: &'a Request) -> Self {
        let state = Reader::new(store, View::WithPending).heeding_block_list();
        Self {
            context,
            request,
            state,
            confirmed: Reader {
                view: View::Confirmed,
                ..state
            },
            texts: TextAllowance::default(),
            store,
            parameters: form_urlencoded::parse(request.query.as_bytes()).collect(),
        }
    }

    /// Matches the path against a pattern such as `/posts/{txid}`, and takes its
    /// parameters. Fixed segments ignore case, and a trailing slash is accepted.
    pub fn matches(&mut self, pattern: &'static str) -> bool {
        let path = &self.request.path;
        let mut segments = path.strip_suffix('/').unwrap_or(path).split('/');
        let mut found = Vec::new();
        let fits = pattern.split('/').all(|expected| {
            let name = expected
                .strip_prefix('{')
                .and_then(|rest| rest.strip_suffix('}'));
            match (segments.next(), name) {
                (Some(segment), Some(name)) if !segment.is_empty() => {
                    let decoded = percent_decode_str(segment).decode_utf8();
                    found.push((name.into(), decoded.unwrap_or(segment.into())));
                    true
                }
                (Some(segment), None) => segment.eq_ignore_ascii_case(expected),
                _ => false,
            }
        }) && segments.next().is_none();
        if fits {
            self.parameters.splice(..0, found);
        }
        fits
    }

    /// Every value given for `name`. An empty one counts as absent.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let given = self.parameters.iter().filter(move |(key, _)| key == name);
        given
            .map(|(_, value)| &**value)
            .filter(|value| !value.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|(name, _)| &**name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn required(&self, name: &'static str) -> Result<&str, Refusal> {
        self.get(name)
            .ok_or_else(|| Refusal::invalid(name, "is required"))
    }

    pub fn txid(&self, name: &'static str) -> Result<Txid, Refusal> {
        Self::parse_txid(name, self.required(name)?)
    }

    pub fn parse_txid(name: &'static str, text: &str) -> Result<Txid, Refusal> {
        (text.trim().parse()).map_err(|_| Refusal::invalid(name, "must be 64 hexadecimal digits"))
    }

    pub fn account(&self, name: &'static str) -> Result<KeyHash, Refusal> {
        self.parse_account(name, self.required(name)?)
    }

    pub fn parse_account(&self, name: &'static str, text: &str) -> Result<KeyHash, Refusal> {
        let invalid = |why: &dyn core::fmt::Display| {
            Refusal::invalid(name, format_args!("is not an account: {why}"))
        };
        let address = self.parse_address(text).map_err(|error| invalid(&error))?;
        address
            .key_hash()
            .ok_or_else(|| invalid(&"the address is a script's, not a key's"))
    }

    pub(crate) fn parse_address(&self, text: &str) -> Result<Address, AddressError> {
        match self.has_tokens() {
            true => Address::parse_any(text, self.network()),
            false => Address::parse(text, self.network()),
        }
    }

    pub fn has_tokens(&self) -> bool {
        self.store.has_feature(tokens::FEATURE)
    }

    pub fn viewer(&self) -> Result<Option<KeyHash>, Refusal> {
        (self
            .get("viewer")
            .map(|text| self.parse_account("viewer", text)))
        .transpose()
    }

    /// The accounts that `viewer=` mutes, those that `also` does, and the hidden ones. Pending mutes count.
    pub fn muted(&self, also: Option<KeyHash>) -> Result<BTreeSet<KeyHash>, Refusal> {
        let muters = self.muters(also)?.into_iter();
        let muted = muters.flat_map(|muter| MUTES.objects_of(self.state, muter));
        Ok(muted.chain(self.state.hidden_accounts()).collect())
    }

    pub fn muters(&self, also: Option<KeyHash>) -> Result<BTreeSet<KeyHash>, Refusal> {
        Ok(self.viewer()?.into_iter().chain(also).collect())
    }

    pub fn network(&self) -> Network {
        self.context.network.into()
    }

    pub fn address(&self, account: KeyHash) -> String {
        account.address(self.network()).to_string()
    }

    /// The height that pending actions have.
    pub fn pending_height(&self) -> u32 {
        let tip = self.context.tip.as_ref();
        tip.map_or(self.context.start_height, |tip| tip.height + 1)
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        let mut settings = self.context.settings.iter();
        settings
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| &**value)
    }

    pub fn transaction(&self, txid: Txid) -> Option<Transaction> {
        self.store
            .find(txid)
            .filter(|_| !self.state.hides_txid(txid))
    }
}
