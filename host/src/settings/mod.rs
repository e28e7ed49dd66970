//! Settings: a flag wins over the environment, which wins over `.env`.

mod dotenv;
mod list;
mod network;
pub mod paths;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::ErrorKind::{IsADirectory, NotFound};
use std::net::{IpAddr, Ipv6Addr};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, anyhow, bail};
use axum::http::uri::Authority;
use clap::builder::BoolishValueParser;
use clap::error::ErrorKind;
use clap::{ArgAction, Args, Command, Parser, ValueEnum};
use itertools::Itertools;
use memo_index::IndexSettings;
use memo_source::{Credentials, ElectrumServer, NodeSettings};

use self::dotenv::DotEnv;
pub use self::network::NetworkSettings;

/// PSF's defaults for the node: its address, port, user and password.
const RPC_DEFAULTS: (&str, u16, &str, &str) = ("127.0.0.1", 8332, "bitcoin", "password");

const OBSOLETE: [&str; 13] = [
    "PSF_MEMO_DB_URL",
    "TX_REST_API_IP",
    "TX_REST_API_PORT",
    "TX_INDEXER_HANDOFF_RETRY_MS",
    "TX_INDEXER_HANDOFF_TIMEOUT_MS",
    "FILTER_CONCURRENCY",
    "MEMO_TX_CONCURRENCY",
    "SEEN_TX_MAX",
    "TX_CACHE_MAX",
    "ZMQ_TX_QUEUE_MAX",
    "ZMQ_BLOCK_QUEUE_MAX",
    "SVC_ENV",
    "RESTURL",
];

#[derive(Args)]
#[command(next_help_heading = "Settings (also read from the environment and from ./.env)")]
pub struct Settings {
    /// Where the archive and the index are kept
    #[arg(long, env, global = true, default_value = "memo-data", value_parser = paths::data_dir_parser())]
    pub data_dir: PathBuf,

    /// The node's host name or IP address
    #[arg(long, env, global = true, default_value = RPC_DEFAULTS.0, value_parser = host)]
    pub rpc_ip: String,

    /// The node's JSON-RPC port
    #[arg(long, env, global = true, default_value_t = RPC_DEFAULTS.1)]
    pub rpc_port: u16,

    /// The node's rpcuser
    #[arg(long, env, global = true, default_value = RPC_DEFAULTS.2)]
    pub rpc_user: String,

    /// The node's rpcpassword
    #[arg(long, env, global = true, default_value = RPC_DEFAULTS.3)]
    #[arg(
        hide_env_values = true,
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    pub rpc_pass: String,

    /// The node's .cookie file, to use in place of a user and password
    #[arg(long, env, global = true, alias = "rpc-cookie", value_parser = paths::absolute_parser())]
    rpc_cookie_file: Option<PathBuf>,

    /// The port at RPC_IP where the node publishes rawtx and hashblock or rawblock; 0 for none
    #[arg(long, env, global = true, default_value_t = 28332)]
    pub zmq_port: u16,

    #[command(flatten)]
    pub network: NetworkSettings,

    /// The first block of a new data folder [default: 525000 on mainnet, 0 elsewhere]
    #[arg(long, env, global = true, value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    pub start_block_height: Option<u32>,

    /// Serve a new folder's last week first, and fill in the rest behind [default: true with --public]
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    backfill: Option<bool>,

    /// How often to ask the node for news
    #[arg(long, env, global = true, default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    pub poll_interval_ms: u64,

    /// The address to serve on; 0.0.0.0 opens the port to other machines
    #[arg(long, env, global = true, default_value = "127.0.0.1")]
    pub bind: IpAddr,

    /// The port to serve on; 0 picks a free one
    #[arg(long, env, global = true, default_value_t = 5021)]
    pub port: u16,

    /// Send clients' transactions to the node, and serve their coins
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    pub broadcast: bool,

    /// Serve proofs, for which clients make the host fetch blocks from its source
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "true", value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    pub proofs: bool,

    /// Serve /graphql, through which clients can make the host fetch blocks and transactions from its source
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "true", value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    pub graphql: bool,

    /// Electrum servers for coins, for GraphQL's addresses and for use with peers, as tcp://HOST:PORT or ssl://HOST:PORT, separated by commas
    #[arg(long, env, global = true, value_delimiter = ',', value_parser = list::item(|it| it.parse::<ElectrumServer>()))]
    electrum: Vec<list::Item<ElectrumServer>>,

    /// The most pending transactions to show; further ones wait for their block
    #[arg(long, env, global = true, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_pending: u32,

    /// The password for `export --to postgres://`, where the URL has none
    #[arg(long, env, global = true, allow_hyphen_values = true)]
    #[arg(hide_env_values = true, hide_default_value = true)]
    pub pgpassword: Option<String>,

    /// The most clients of /v1/events and of GraphQL's WebSocket at once
    #[arg(long, env, global = true, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    pub max_subscribers: u32,

    /// Blocks between automatic backups, which go into the data folder; 0 for none
    #[arg(long, env, global = true, default_value_t = 1000)]
    pub db_backup_epoch: u32,

    /// How many automatic backups to keep; 0 keeps all
    #[arg(long, env, global = true, default_value_t = 3)]
    pub backup_qty: usize,

    /// Refuse to start on a data folder that holds no blocks
    #[arg(long, env, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", value_parser = BoolishValueParser::new(), action = ArgAction::Set)]
    pub exit_on_missing_backup: bool,

    /// How log lines are written
    #[arg(
        long,
        env,
        global = true,
        value_enum,
        default_value = "plain",
        ignore_case = true
    )]
    pub log_format: LogFormat,

    /// 1 also logs each transaction that is archived
    #[arg(long, env, global = true, default_value_t = 0)]
    pub debug_level: u8,

    /// How many blocks back PSF's notifications route looks [default: 25000]
    #[arg(long, env, global = true)]
    notification_block_window: Option<u32>,

    /// For how long a proxy or CDN may serve a list that names no viewer without asking again [default: 0]
    #[arg(long, env, global = true, value_parser = clap::value_parser!(u32).range(..=60))]
    shared_cache_seconds: Option<u32>,

    /// NAME=VALUE for the plugin's routes; may be repeated
    #[arg(long, env, global = true, value_delimiter = ',', value_parser = name_and_value)]
    plugin_setting: Vec<(String, String)>,

    /// The plugin's optional features to turn on, separated by commas; a change is a swap
    #[arg(long, env, global = true, value_delimiter = ',', value_parser = list::item(feature))]
    plugin_features: Option<Vec<list::Item<String>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    #[value(alias = "text")]
    Plain,
    Json,
}

impl Settings {
    pub fn for_node(&self) -> NodeSettings {
        NodeSettings {
            host: self.rpc_ip.clone(),
            rpc_port: self.rpc_port,
            zmq_port: self.zmq_port,
            credentials: match &self.rpc_cookie_file {
                Some(path) => Credentials::CookieFile(path.clone()),
                None => Credentials::Password {
                    user: self.rpc_user.clone(),
                    password: self.rpc_pass.clone(),
                },
            },
        }
    }

    pub fn electrum(&self) -> Vec<ElectrumServer> {
        list::values(&self.electrum)
    }

    /// Whether any of the node's settings differs from its default.
    pub fn names_a_node(&self) -> bool {
        self.rpc_cookie_file.is_some()
            || (
                &*self.rpc_ip,
                self.rpc_port,
                &*self.rpc_user,
                &*self.rpc_pass,
            ) != RPC_DEFAULTS
    }

    pub fn for_index(&self) -> IndexSettings {
        IndexSettings {
            start_height: self.start_block_height,
            backfill: self.backfill.unwrap_or(self.network.public),
            poll_interval: Duration::from_millis(self.poll_interval_ms),
            broadcast: self.broadcast,
            proofs: self.proofs,
            graphql: self.graphql,
            max_pending: self.max_pending as usize,
            backup_epoch: self.db_backup_epoch,
            backups_kept: self.backup_qty,
            plugin: self.for_plugin(),
            features: self.features().unwrap_or_default(),
        }
    }

    /// In order, and each once. `None` if the setting is not given.
    pub fn features(&self) -> Option<Vec<String>> {
        let names = list::values(self.plugin_features.as_ref()?);
        Some(names.into_iter().sorted().dedup().collect())
    }

    /// Each name once; the last value given wins.
    fn for_plugin(&self) -> Vec<(String, String)> {
        let named = [
            ("NOTIFICATION_BLOCK_WINDOW", self.notification_block_window),
            ("SHARED_CACHE_SECONDS", self.shared_cache_seconds),
        ];
        let named =
            (named.into_iter()).filter_map(|(name, it)| Some((name.into(), it?.to_string())));
        let settings: BTreeMap<_, _> = self.plugin_setting.iter().cloned().chain(named).collect();
        settings.into_iter().collect()
    }
}

/// What is logged about the settings once logging has started.
#[derive(Default)]
pub struct Remarks {
    pub warnings: Vec<String>,
    /// PSF's variables that are set and have no meaning here.
    pub obsolete: Vec<&'static str>,
}

pub fn parse<Cli: Parser>() -> Result<(Cli, Remarks)> {
    // Flags alone come first, so that help needs no variable to be right.
    let typed = command::<Cli>(None).try_get_matches().map_err(explain)?;
    // It needs no setting, and may be run beside another program's variables.
    if typed.subcommand_name() == Some("decode") {
        let matches = command::<Cli>(Some(&DotEnv::default())).try_get_matches();
        let cli = Cli::from_arg_matches(&matches.unwrap_or(typed))?;
        return Ok((cli, Remarks::default()));
    }

    let file = match fs::read(".env") {
        Ok(bytes) => DotEnv::parse(&bytes),
        // Python's virtual environments are often folders of this name.
        Err(error) if matches!(error.kind(), NotFound | IsADirectory) => DotEnv::default(),
        Err(error) if typed.subcommand_name() == Some("run") => bail!("cannot read .env: {error}"),
        Err(error) => DotEnv {
            warnings: vec![format!("cannot read .env, so it is skipped: {error}")],
            ..DotEnv::default()
        },
    };
    let matches = command::<Cli>(Some(&file)).try_get_matches();
    let is_set = |name: &&str| file.values.contains_key(*name) || env::var_os(name).is_some();
    let remarks = Remarks {
        obsolete: OBSOLETE.into_iter().filter(is_set).collect(),
        warnings: [wrong_case::<Cli>(&file), file.warnings].concat(),
    };
    let matches = matches.map_err(|error| with_remedy(&error))?;
    Ok((Cli::from_arg_matches(&matches)?, remarks))
}

/// Warnings for names such as `rpc_pass`, which would be ignored in silence.
fn wrong_case<Cli: Parser>(file: &DotEnv) -> Vec<String> {
    let command = Cli::command();
    let known = command
        .get_arguments()
        .filter_map(|it| it.get_env()?.to_str());
    let pairs = known.cartesian_product(Vec::from_iter(file.values.keys()));
    pairs
        .filter(|(known, name)| name != known && name.eq_ignore_ascii_case(known))
        .map(|(known, name)| format!(".env sets {name}, which is ignored: write {known}"))
        .collect()
}

/// Without a `file`, the environment is not read either.
fn command<Cli: Parser>(file: Option<&DotEnv>) -> Command {
    Cli::command().mut_args(|argument| {
        let Some(name) = argument.get_env().map(|name| name.display().to_string()) else {
            return argument;
        };
        // As in PSF's programs, an empty variable counts as unset.
        let unset = file.is_none() || env::var_os(&name).is_none_or(|value| value.is_empty());
        let argument = if unset { argument.env(None) } else { argument };
        let help = format!(
            "{} [env: {name}]",
            argument.get_help().cloned().unwrap_or_default()
        );
        let argument = argument.hide_env(true).help(help);
        match file.and_then(|file| file.values.get(&name)) {
            Some(value) if !value.is_empty() => argument.default_value(value.clone()),
            _ => argument,
        }
    })
}

/// Exits for help, the version and wrong usage.
fn explain(error: clap::Error) -> anyhow::Error {
    // Clap repeats what it cannot place, and a database's URL may have a password.
    let typed = env::args_os().filter_map(|it| it.into_string().ok());
    let mut urls = typed
        .filter(|it| it.contains("://"))
        .filter_map(|it| Some(it[it.find("postgres")?..].to_owned()));
    if error.use_stderr() && urls.any(|url| error.to_string().contains(&url)) {
        return anyhow!("a database's URL belongs after `export --to`");
    }
    match error.kind() {
        ErrorKind::ValueValidation => with_remedy(&error),
        _ => error.exit(),
    }
}

/// Clap speaks only of the flag, which the operator may never have typed.
fn with_remedy(error: &clap::Error) -> anyhow::Error {
    let message = error.to_string();
    let cause = message.lines().take_while(|line| !line.is_empty());
    anyhow!(
        "{}; correct the flag, or the variable in the environment or in .env",
        (cause.map(str::trim).join(" ")).trim_start_matches("error: ")
    )
}

/// In the form that a URL needs.
fn host(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if text.parse::<Ipv6Addr>().is_ok() {
        return Ok(format!("[{text}]"));
    }
    match text.parse::<Authority>() {
        Ok(authority) if authority.host() == text => Ok(text.into()),
        _ => Err("give only a host name or IP address; the port goes in RPC_PORT"),
    }
}

pub fn feature(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().to_ascii_lowercase())
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}
