//! Where the database is. Nothing here puts the URL or its password in a message.

use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, thread};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use postgres::config::{ChannelBinding, Host, SslMode};
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::{self, Check};
use crate::url::Url;

const SCHEMES: [&str; 2] = ["postgres://", "postgresql://"];
/// Where Debian's and the plain build's servers have their sockets.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A server that has vanished is noticed within a minute, and not after the system's two hours.
const KEEPALIVE_TIME: Duration = Duration::from_secs(10);
const KEEPALIVE_RETRIES: u32 = 4;
/// So many may hang before no more are tried.
const MOST_LOGINS: usize = 32;

pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
    /// Each login that is under way has a share.
    logins: Arc<()>,
}

#[derive(Debug, thiserror::Error)]
#[error("PostgreSQL at {0} does not answer")]
pub struct Silent(String);

impl Server {
    pub fn is_url(text: &str) -> bool {
        SCHEMES.iter().any(|it| text.starts_with(it))
    }

    /// `password` is for a URL that has none.
    pub fn parse(url: &str, password: Option<&str>) -> Result<Self> {
        let url = Url::split(url);
        let mut config: Config = url.for_library().parse().map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("the URL cannot be used: {cause}; correct that, or leave it out")
        })?;
        let roots = url.parameter("sslrootcert");
        let (mode, check) = match (url.parameter("sslmode").as_deref(), roots.as_deref()) {
            (Some("disable"), _) => (SslMode::Disable, Check::Nothing),
            (Some("verify-full"), _) | (_, Some("system")) => {
                (SslMode::Require, Check::ChainAndName)
            }
            (Some("verify-ca"), _) | (None | Some("require"), Some(_)) => {
                (SslMode::Require, Check::Chain)
            }
            (Some("require"), None) => (SslMode::Require, Check::Nothing),
            (None | Some("allow" | "prefer"), _) => (SslMode::Prefer, Check::Nothing),
            _ => {
                return Err(anyhow!(
                    "sslmode must be disable, prefer, require, verify-ca or verify-full"
                ));
            }
        };
        let is_bound = config.get_channel_binding() == ChannelBinding::Require;
        let tls = tls::connector(
            check,
            roots.as_deref().filter(|&it| it != "system"),
            is_bound,
        )?;
        config.ssl_mode(mode);

        if let Some(password) =
            password.filter(|_| config.get_password().is_none_or(<[u8]>::is_empty))
        {
            config.password(password);
        }
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            SOCKET_FOLDERS
                .iter()
                .for_each(|it| _ = config.host_path(it));
        }
        if config.get_application_name().is_none() {
            config.application_name("memo-host");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIME);
        }
        if !url.has_parameter_like("keepalives") {
            config
                .keepalives_idle(KEEPALIVE_TIME)
                .keepalives_interval(KEEPALIVE_TIME)
                .keepalives_retries(KEEPALIVE_RETRIES);
        }
        Ok(Self {
            config,
            tls,
            logins: Arc::default(),
        })
    }

    /// The library's time limit does not cover the login, so that runs on a thread that can be left behind.
    pub(crate) fn connect(&self) -> Result<Client> {
        let silent = || Silent(self.to_string());
        ensure!(Arc::strong_count(&self.logins) <= MOST_LOGINS, silent());
        let (config, tls, login) = (self.config.clone(), self.tls.clone(), self.logins.clone());
        let (done, outcome) = mpsc::channel();
        thread::spawn(move || (done.send(config.connect(tls)), login));
        let each = *self.config.get_connect_timeout().unwrap_or(&CONNECT_TIME);
        let time = each.saturating_mul(self.config.get_hosts().len().max(1) as u32);
        Ok(outcome.recv_timeout(time).map_err(|_| silent())??)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let port = self.config.get_ports().first().unwrap_or(&DEFAULT_PORT);
        let names = self.config.get_hosts().iter().map(|host| match host {
            Host::Tcp(name) => name.clone(),
            Host::Unix(folder) => folder.display().to_string(),
        });
        let addresses = self.config.get_hostaddrs().iter().map(ToString::to_string);
        write!(
            out,
            "{}, port {port}",
            names.chain(addresses).format(" or ")
        )
    }
}
