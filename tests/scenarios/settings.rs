//! Flags, the environment and `.env`.

use std::fs;
use std::os::unix::fs::symlink;

use memo_testkit::{Account, ChainBuilder, Host, NodeConfig, SimNode, script};

use crate::support::{alice, assert_mentions, mine_post, one_post, serve, txids};

/// A host that has no credentials but those in `dotenv`.
fn host_with_dotenv(node: &SimNode, dotenv: impl AsRef<[u8]>) -> Host {
    let mut host = Host::new(node);
    host.unset("RPC_USER");
    host.unset("RPC_PASS");
    fs::write(host.folder().join(".env"), dotenv).unwrap();
    host
}

#[test]
fn dotenv_is_read_as_people_save_it() {
    let config = NodeConfig {
        password: "-pa$$w0rd#=".into(),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, one_post().0.blocks());
    let files = [
        "RPC_USER=memo\nRPC_PASS=`-pa$$w0rd#=`\nSTART_BLOCK_HEIGHT=2#keep",
        "\u{feff}RPC_USER=memo\r\nRPC_PASS=\"-pa$$w0rd#=\"\r\n\r\nSTART_BLOCK_HEIGHT=2\r\n",
        "export RPC_USER=\"memo\"\nexport RPC_PASS='-pa$$w0rd#='\nexport START_BLOCK_HEIGHT=2\n",
        "# Node\n RPC_USER = memo \nRPC_PASS = '-pa$$w0rd#='\t\nSTART_BLOCK_HEIGHT=2 # recent\n",
        "RPC_USER: memo\nRPC_PASS='-pa$$w0rd#='\nSTART_BLOCK_HEIGHT=2\nBIND=\nSEEN_TX_MAX=100000\n",
    ];
    let mut host = host_with_dotenv(&node, "");
    for file in files {
        fs::write(host.folder().join(".env"), file).unwrap();
        host.sync(&node);
        assert_eq!(host.status()["startHeight"], 2, "{file:?}");
        assert!(!host.log().contains("WARN"), "{file:?}");
        host.stop();
    }
}

#[test]
fn a_line_that_is_no_setting_is_named_by_number_and_skipped() {
    let node = serve(&one_post().0);
    node.configure(|config| config.password = r"a\b$c".into());
    let dotenv =
        b"[node]\nRPC_USER=memo\n; note\n# Gr\xf6\xdfe\nRPC_PASS hunter2\nRPC_PASS=a\\b$c\n";
    let mut host = host_with_dotenv(&node, dotenv);
    host.share_compiled_plugins();
    host.sync(&node);
    let log = host.log();
    let warnings: Vec<_> = log.lines().filter(|line| line.contains("WARN")).collect();
    assert_eq!(warnings.len(), 4, "{log}");
    for (warning, number) in warnings.iter().zip([1, 3, 4, 5]) {
        assert_mentions(warning, &[&format!("line {number} of .env"), "skipped"]);
    }
    assert!(!log.contains("hunter2"));
}

#[test]
fn a_setting_in_lower_case_is_named() {
    let host = Host::offline();
    fs::write(host.folder().join(".env"), "rpc_pass=hunter2\n").unwrap();
    let said = host.run(&["status"]).stderr;
    assert_mentions(&said, &["rpc_pass", "ignored", "RPC_PASS"]);
    assert!(!said.contains("hunter2"));
}

#[test]
fn the_example_dotenv_has_every_setting_at_its_default() {
    let (example, host) = (include_str!("../../.env.example"), Host::offline());
    let help = host.run(&["run", "--help"]);
    let settings = help.text().split("[env: ").skip(1);
    let settings: Vec<_> = settings.map(|rest| rest.split_once(']').unwrap()).collect();
    assert!(settings.len() > 15);
    for (name, rest) in settings {
        let default = rest.trim_start().strip_prefix("[default: ");
        let value = default.map(|it| format!("{}\n", it.split(']').next().unwrap()));
        let line = format!("{name}={}", value.unwrap_or_default());
        assert!(example.contains(&line), "{line}");
    }

    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    host.share_compiled_plugins();
    fs::write(host.folder().join(".env"), example).unwrap();
    host.sync(&node);
    assert!(!host.log().contains("WARN"));
}

#[test]
fn help_version_and_decode_need_no_dotenv() {
    let (chain, post) = one_post();
    let (host, hex) = (Host::offline(), chain.transaction(post).hex());
    let dotenv = host.folder().join(".env");
    let assert_works = |host: &Host| {
        for arguments in [
            &["--help"][..],
            &["run", "-h"],
            &["--version"],
            &["decode", &hex],
        ] {
            let outcome = host.run(arguments);
            assert!(!outcome.text().is_empty() && outcome.stderr.is_empty());
        }
    };
    for foreign in [
        &b"PORT=tcp://db:5432\nLOG_FORMAT=combined\n"[..],
        b"\xff\0[a\n'",
    ] {
        fs::write(&dotenv, foreign).unwrap();
        assert_works(&host);
    }
    // A link to itself is unreadable even for root.
    fs::remove_file(&dotenv).unwrap();
    symlink(".env", &dotenv).unwrap();
    let host = host.with("BIND", "localhost:80");
    assert_works(&host);
    assert_mentions(host.run(&["run"]).error(), &["cannot read .env"]);
}

#[test]
fn a_tilde_is_the_home_folder() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    let home = host.folder().join("home");
    host.set("HOME", home.display());
    host.share_compiled_plugins();
    fs::create_dir(&home).unwrap();
    fs::rename(host.data_dir(), home.join("memo")).unwrap();
    fs::write(host.folder().join(".env"), "DATA_DIR=~/memo\n").unwrap();
    host.sync(&node);

    host.run(&["backup", "~/saved", "--data-dir=$HOME/memo"])
        .text();
    assert!(home.join("memo/FORMAT").exists() && home.join("saved/FORMAT").exists());
    assert!(!host.folder().join("~").exists());
    assert_mentions(
        host.run(&["status", "--data-dir=~bob/memo"]).error(),
        &["write the path out"],
    );
    host.stop();

    // Where the first release has made such a folder, it is still the one.
    fs::rename(&home, host.folder().join("~")).unwrap();
    node.reset_counts();
    host.sync(&node);
    assert_mentions(&host.wait_for_log("WARN"), &["./~/memo", "move it"]);
    assert!(!home.exists() && node.calls("getblock") == 0);
}

#[test]
fn a_bad_value_in_dotenv_is_traced_to_its_variable() {
    let node = serve(&one_post().0);
    let host = host_with_dotenv(&node, "START_BLOCK_HEIGHT=525,000\n");
    assert_mentions(
        host.run(&["run"]).error(),
        &["START_BLOCK_HEIGHT", "525,000", ".env"],
    );
}

#[test]
fn a_flag_wins_over_the_environment_which_wins_over_dotenv() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    fs::write(host.folder().join(".env"), "DATA_DIR=from-file\n").unwrap();
    let cases: [(&str, &[&str], &str); 3] = [
        ("", &[], "from-file"),
        ("from-variable", &[], "from-variable"),
        ("from-variable", &["--data-dir", "from-flag"], "from-flag"),
    ];
    for (variable, flags, folder) in cases {
        host.set("DATA_DIR", variable);
        host.start_with(flags);
        assert!(
            host.folder().join(folder).join("FORMAT").exists(),
            "{folder}"
        );
        host.stop();
    }
}

#[test]
fn help_names_the_variables_and_shows_no_password() {
    let host = Host::offline().with("RPC_PASS", "from-variable");
    fs::write(host.folder().join(".env"), "RPC_PASS=from-file\n").unwrap();
    let outcome = host.run(&["run", "--help"]);
    assert_mentions(
        outcome.text(),
        &["--rpc-pass", "RPC_PASS", "START_BLOCK_HEIGHT"],
    );
    assert!(!outcome.text().contains("from-"), "{}", outcome.text());
}

#[test]
fn the_notification_window_reaches_the_plugin() {
    let mut chain = ChainBuilder::new(1);
    let post = mine_post(&mut chain, "like me");
    let like = chain.memo(&Account::new(1), 0x04, &[&script::wire(post)]);
    chain.mine();
    chain.mine_empty(20);
    let node = serve(&chain);
    let path = format!("/posts/notifications/{}", alice().address("bchreg"));

    let mut host = Host::synced(&node);
    assert_eq!(txids(&host.json(&path)["notifications"]), [like]);

    host.set("NOTIFICATION_BLOCK_WINDOW", 5);
    host.restart();
    host.wait_for_tip(&node);
    assert_eq!(txids(&host.json(&path)["notifications"]), []);
}
