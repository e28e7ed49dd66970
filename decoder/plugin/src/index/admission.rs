//! Which of a transaction's Memo outputs count. It depends on nothing but the transaction.

use alloc::collections::BTreeSet;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::cell::LazyCell;

use memo_decoder::{Action, Network, decode_script};

use super::entries::{Entry, Payment};
use super::rejections::Rejection;
use super::targets::TargetId;
use crate::contract::Transaction;

#[derive(Default)]
pub struct Admitted {
    pub entries: Vec<Entry>,
    /// By output.
    pub rejections: Vec<(u32, Rejection)>,
    /// The output that a reference to the txid means.
    pub subject: Option<u32>,
}

/// What a transaction can do only once, since a reference has no output index.
/// The first three are in order of their claim to the txid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Post,
    Poll,
    PollOption,
    Like(TargetId),
}

pub fn admit(transaction: &Transaction) -> Admitted {
    let mut admitted = Admitted::default();
    let parsed = match memo_decoder::Transaction::parse(&transaction.raw) {
        Ok(parsed) => parsed,
        Err(error) => {
            let rejection = Rejection::new("malformedTransaction", &error.to_string());
            admitted.rejections.push((0, rejection));
            return admitted;
        }
    };
    let signer = LazyCell::new(|| parsed.signer(&transaction.spent_scripts()));
    let payments = LazyCell::new(|| parsed.payments());
    let (mut claims, mut recipients) = (BTreeSet::new(), BTreeSet::new());

    for (vout, output) in (0..).zip(parsed.outputs()) {
        let mut reject = |rejection| admitted.rejections.push((vout, rejection));
        let action = match decode_script(output.script) {
            None => continue,
            Some(Ok(action)) => action,
            Some(Err(why)) => {
                reject(Rejection::new(why.name(), &why.to_string()));
                continue;
            }
        };
        let Some(signer) = *signer else {
            reject(Rejection::no_author());
            continue;
        };
        if let Some(claim) = Claim::of(&action) {
            if !claims.insert(claim) {
                reject(Rejection::new("duplicate", claim.refusal()));
                continue;
            }
            if !matches!(claim, Claim::Like(_)) && claims.first() == Some(&claim) {
                admitted.subject = Some(vout);
            }
        }
        let payment = match action {
            Action::Send { address, .. } => {
                let (recipient, paid) = payments.recipient(address, Network::Mainnet);
                Some(Payment {
                    // The first send to an address takes all that is paid to it.
                    satoshis: if recipients.insert(address) { paid } else { 0 },
                    to_script: recipient.key_hash().is_none(),
                })
            }
            _ => None,
        };
        admitted.entries.push(Entry {
            position: transaction.position(vout),
            txid: transaction.id(),
            author: signer.key_hash,
            verified: signer.verified,
            pending: transaction.pending,
            seen: transaction.seen,
            payment,
            script: output.script.to_vec(),
        });
    }
    admitted
}

impl Claim {
    fn of(action: &Action) -> Option<Self> {
        Some(match action {
            Action::Post { .. }
            | Action::Reply { .. }
            | Action::Repost { .. }
            | Action::TopicMessage { .. }
            | Action::TopicRepost { .. } => Self::Post,
            Action::PollCreate { .. } => Self::Poll,
            Action::PollOption { .. } => Self::PollOption,
            Action::Like { post } => Self::Like(TargetId::of(*post)),
            _ => return None,
        })
    }

    fn refusal(self) -> &'static str {
        match self {
            Self::Post => "an earlier output is the post that this txid names",
            Self::Poll => "an earlier output is the poll that this txid names",
            Self::PollOption => "an earlier output is the option that this txid names",
            Self::Like(_) => "an earlier output likes the same post",
        }
    }
}
