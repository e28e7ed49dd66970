//! Ways in which the node can be made to fail.

use std::borrow::Cow;

use crate::Block;

/// A failure of the RPC port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Error -28.
    WarmingUp,
    /// Error -100: the node's version is past its expiry date.
    Expired,
    /// Status 500 with a body that is not JSON.
    FullQueue,
    /// Status 403 with no body, as from `rpcwhitelist` or a proxy.
    Forbidden,
    RpcError {
        code: i32,
        message: String,
    },
    /// The connection closes halfway through the body.
    CutReply,
    /// A raw block still parses and has its hash, but no longer matches its merkle root.
    /// Other requests pass, and do not count towards [`times`](Self::times).
    CorruptBlock,
    /// The same, but so many of its last transactions come twice. With the right number, it still
    /// matches its merkle root.
    RepeatedTail(usize),
    /// No reply until the fault is cleared, the node stops or the client gives up.
    Hang,
}

/// A [`Fault`] with limits on the requests that it strikes.
#[derive(Clone, Debug)]
pub struct FaultRule {
    fault: Fault,
    remaining: Option<u32>,
    calls: Option<String>,
}

impl Fault {
    /// See [`FaultRule::times`].
    pub fn times(self, requests: u32) -> FaultRule {
        FaultRule::from(self).times(requests)
    }

    /// See [`FaultRule::only`].
    pub fn only(self, calls: &str) -> FaultRule {
        FaultRule::from(self).only(calls)
    }
}

impl From<Fault> for FaultRule {
    fn from(fault: Fault) -> Self {
        Self {
            fault,
            remaining: None,
            calls: None,
        }
    }
}

impl FaultRule {
    /// Ends after so many HTTP requests. A batch is one request.
    pub fn times(self, requests: u32) -> Self {
        Self {
            remaining: Some(requests),
            ..self
        }
    }

    /// Strikes only these calls, named as for [`SimNode::calls`](super::SimNode::calls).
    pub fn only(self, calls: &str) -> Self {
        Self {
            calls: Some(calls.into()),
            ..self
        }
    }

    pub(super) fn fault(&self) -> &Fault {
        &self.fault
    }

    pub(super) fn covers(&self, label: &str) -> bool {
        let has_block = matches!(label, "getblock 0" | "rest block");
        (has_block || !matches!(self.fault, Fault::CorruptBlock | Fault::RepeatedTail(_)))
            && self
                .calls
                .as_ref()
                .is_none_or(|calls| label_matches(label, calls))
    }
}

/// Whether `pattern` is the label or its first words.
pub(super) fn label_matches(label: &str, pattern: &str) -> bool {
    label
        .strip_prefix(pattern)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// A block's bytes, as the fault leaves them.
pub(super) fn served_bytes<'a>(block: &'a Block, fault: Option<&Fault>) -> Cow<'a, [u8]> {
    let (mut bytes, txs) = (Cow::Borrowed(block.bytes()), block.txs());
    match fault {
        // The last transaction's lock time.
        Some(Fault::CorruptBlock) => bytes.to_mut()[block.bytes().len() - 1] ^= 1,
        Some(Fault::RepeatedTail(count)) => {
            let txs = [txs, &txs[txs.len() - count..]].concat();
            bytes = Block::new(*block.header(), &txs).bytes().to_vec().into();
        }
        _ => {}
    }
    bytes
}

#[derive(Default)]
pub(super) struct Faults {
    rules: Vec<FaultRule>,
    /// Counts the times that hanging requests were let go.
    pub releases: u64,
}

impl Faults {
    pub fn add(&mut self, rule: FaultRule) {
        self.rules.push(rule);
    }

    pub fn clear(&mut self, is_cleared: impl Fn(&Fault) -> bool) {
        self.rules.retain(|rule| !is_cleared(&rule.fault));
        self.releases += u64::from(is_cleared(&Fault::Hang));
    }

    /// Uses the oldest rule that covers one of a request's calls.
    pub fn strike(&mut self, labels: &[String]) -> Option<FaultRule> {
        self.rules.retain(|rule| rule.remaining != Some(0));
        let mut rules = self.rules.iter_mut();
        let rule = rules.find(|rule| labels.iter().any(|label| rule.covers(label)))?;
        rule.remaining = rule.remaining.map(|requests| requests - 1);
        Some(rule.clone())
    }
}
