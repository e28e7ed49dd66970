//! How the host proves itself to the node.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Clone)]
pub enum Credentials {
    Password {
        user: String,
        password: String,
    },
    /// The node writes it anew at each start, so it is read for each request.
    CookieFile(PathBuf),
}

impl Credentials {
    /// The `Authorization` header, or why there is none just now.
    pub(super) fn header(&self) -> Result<String, String> {
        let pair = match self {
            Self::Password { user, password } => format!("{user}:{password}"),
            Self::CookieFile(path) => {
                let cookie = fs::read_to_string(path).map_err(|error| {
                    let remedy = match error.kind() {
                        ErrorKind::PermissionDenied => {
                            "the node makes it for its own user only, so use rpcauth, or pass it in \
                             with systemd's LoadCredential"
                        }
                        _ => "check that the node runs, and RPC_COOKIE_FILE",
                    };
                    format!(
                        "cannot read the node's cookie {} ({error}): {remedy}",
                        path.display()
                    )
                })?;
                cookie.trim().into()
            }
        };
        Ok(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }
}
