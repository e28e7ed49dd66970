//! Why a proof is refused.

/// What is wrong with a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.describe().1)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`describe` has each one's meaning")]
pub enum ProofError {
    MissingParent,
    MissingOutput,
    WrongKey,
    WrongSignature,
    AmbiguousLeaf,
    AmbiguousNode,
    RepeatedTail,
    IndexOutOfRange,
    WrongRoot,
    MissingWork,
    TooEasy,
}

impl ProofError {
    /// The part that fails, which is `parents`, `signature`, `branch` or `header`, and how it does.
    pub const fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::MissingParent => (
                "parents",
                "no parent hashes to the txid that a deciding input names",
            ),
            Self::MissingOutput => (
                "parents",
                "a parent has no output at the index that is spent",
            ),
            Self::WrongKey => (
                "signature",
                "the input's key is not the one that the spent output pays",
            ),
            Self::WrongSignature => (
                "signature",
                "the signature is not valid for this transaction",
            ),
            Self::AmbiguousLeaf => (
                "branch",
                "a transaction of 64 bytes could be a node of the merkle tree",
            ),
            Self::AmbiguousNode => (
                "branch",
                "a node of the branch could be a transaction of 64 bytes",
            ),
            Self::RepeatedTail => (
                "branch",
                "the index lies in a repeat of the last transactions",
            ),
            Self::IndexOutOfRange => ("branch", "the index is out of range for the branch"),
            Self::WrongRoot => (
                "branch",
                "the branch does not lead to the header's merkle root",
            ),
            Self::MissingWork => ("header", "the header lacks the work that it claims"),
            Self::TooEasy => ("header", "the header's difficulty is below the floor"),
        }
    }
}
