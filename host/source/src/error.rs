//! Why a source could not answer.

use serde::Deserialize;

/// An error object in a JSON-RPC reply.
#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct CallError {
    pub code: i32,
    pub message: String,
}

impl CallError {
    pub(crate) const NOT_FOUND: i32 = -5;
    pub(crate) const OUT_OF_RANGE: i32 = -8;
    pub(crate) const UNDECODABLE: i32 = -22;
    pub(crate) const NOT_ACCEPTED: i32 = -25;
    pub(crate) const REJECTED: i32 = -26;
    pub(crate) const ALREADY_MINED: i32 = -27;
    pub(crate) const WARMING_UP: i32 = -28;
    pub(crate) const EXPIRED: i32 = -100;
}

/// What is left once transient failures have been retried.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(
        "the node at {0} refused the user name or password: set RPC_USER and RPC_PASS to the \
         rpcuser and rpcpassword in its bitcoin.conf; in .env, quote a value that has a #"
    )]
    Credentials(String),
    #[error(
        "the node at {0} refused the cookie: set RPC_COOKIE_FILE to the .cookie in its data folder"
    )]
    Cookie(String),
    #[error(
        "the node at {address} forbids {method} (HTTP 403): allow this machine with an \
         rpcallowip line in its bitcoin.conf, or that call in any proxy or rpcwhitelist"
    )]
    Forbidden {
        address: String,
        method: &'static str,
    },
    #[error(
        "the node at {0} has expired and refuses RPC (code -100): upgrade it, or start it with \
         -expire=0"
    )]
    Expired(String),
    /// Any other failure that only the operator can fix. It ends the host.
    #[error("{0}")]
    Fatal(String),
    #[error("the node failed {method}: {error}")]
    Call {
        method: &'static str,
        error: CallError,
    },
    /// Usually the chain moved between two calls.
    #[error("{0}")]
    Inconsistent(String),
    /// A transient failure, on a client that does not retry.
    #[error("{0}")]
    Unavailable(String),
    /// Too many calls of this kind are waiting.
    #[error("{0}")]
    Busy(&'static str),
    #[error("the host is stopping")]
    Stopping,
}

impl SourceError {
    pub fn chain_changed(height: u32) -> Self {
        Self::Inconsistent(format!("the node's chain changed at height {height}"))
    }

    /// Whether only the operator can help.
    pub fn is_fatal(&self) -> bool {
        matches!(
            self,
            Self::Credentials(_)
                | Self::Cookie(_)
                | Self::Forbidden { .. }
                | Self::Expired(_)
                | Self::Fatal(_)
        )
    }
}
