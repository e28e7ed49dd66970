//! Flags, the environment and `.env`.

use std::fs;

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
        "RPC_USER=memo\nRPC_PASS=-pa$$w0rd#=\nSTART_BLOCK_HEIGHT=2",
        "\u{feff}RPC_USER=memo\r\nRPC_PASS=-pa$$w0rd#=\r\n\r\nSTART_BLOCK_HEIGHT=2\r\n",
        "export RPC_USER=\"memo\"\nexport RPC_PASS='-pa$$w0rd#='\nexport START_BLOCK_HEIGHT=2\n",
        "# Node\n RPC_USER = memo \nRPC_PASS = -pa$$w0rd#=\t\nSTART_BLOCK_HEIGHT=2 # recent\n",
        "RPC_USER=memo\nRPC_PASS=-pa$$w0rd#=\nSTART_BLOCK_HEIGHT=2\nBIND=\nSEEN_TX_MAX=100000\n",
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
fn a_broken_dotenv_is_named_by_line_and_not_quoted() {
    let node = serve(&one_post().0);
    let host = host_with_dotenv(&node, "RPC_USER=memo\nRPC_PASS hunter2\n");
    let outcome = host.run(&["run"]);
    assert_mentions(outcome.error(), &["line 2 of .env", "NAME=value"]);
    assert!(!outcome.stderr.contains("hunter2"));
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
