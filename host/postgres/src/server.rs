//! Where the database is. Nothing here puts the URL or its password in a message.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use postgres::config::{ChannelBinding, Host, SslMode};
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::tls::{self, Check};

const SCHEMES: [&str; 2] = ["postgres://", "postgresql://"];
/// Where Debian's and the plain build's servers have their sockets.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A server that has vanished is noticed within a minute, and not after the system's two hours.
const KEEPALIVE_TIME: Duration = Duration::from_secs(10);
const KEEPALIVE_RETRIES: u32 = 4;

pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Server {
    pub fn is_url(text: &str) -> bool {
        SCHEMES.iter().any(|it| text.starts_with(it))
    }

    /// `password` is for a URL that has none.
    pub fn parse(url: &str, password: Option<&str>) -> Result<Self> {
        // The rest of such a password would be taken for the host, and be logged as that.
        let credentials_end = url.find('@').map_or(0, |at| at + 1);
        let (credentials, rest) = url.split_at(credentials_end);
        ensure!(
            !rest.contains('@') && !credentials.contains("password="),
            "the URL has an @ in a password or a name: write it as %40, or put the password in PGPASSWORD"
        );
        // The library knows neither `sslrootcert` nor the modes that verify.
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (own, others): (Vec<_>, Vec<_>) = (query.split('&').filter(|it| !it.is_empty()))
            .partition(|it| it.starts_with("sslmode=") || it.starts_with("sslrootcert="));
        let own = own.join("&").replace('+', "%2B");
        let own = |name| {
            form_urlencoded::parse(own.as_bytes())
                .filter(|it| it.0 == name)
                .last()
                .map(|it| it.1)
        };

        let mut config: Config = format!("{credentials}{place}?{}", others.join("&"))
            .parse()
            .map_err(|error| {
                anyhow!(
                    "--to is no URL that can be used: {}",
                    anyhow::Error::from(error).root_cause()
                )
            })?;
        let roots = own("sslrootcert");
        let (mode, check) = match (own("sslmode").as_deref(), roots.as_deref()) {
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
        if !query.contains("keepalives") {
            config
                .keepalives_idle(KEEPALIVE_TIME)
                .keepalives_interval(KEEPALIVE_TIME)
                .keepalives_retries(KEEPALIVE_RETRIES);
        }
        Ok(Self { config, tls })
    }

    pub(crate) fn connect(&self) -> Result<Client> {
        Ok(self.config.connect(self.tls.clone())?)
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
