//! Every spelling of an address names one account, and a wrong one is told why.

use memo_testkit::bitcoin::base58;
use memo_testkit::{Host, NodeConfig, SimNode};
use serde_json::json;

use crate::support::{SET_NAME, alice, assert_mentions, one_post, text};

/// Alice's hash in the CashAddr types that the testkit does not write.
const TOKEN_AWARE: &str = "bitcoincash:zzhkg0qewjrfu9as87d6lecfr0wx3ahkwvcrxtx9lz";
const AS_SCRIPT: &str = "bitcoincash:pzhkg0qewjrfu9as87d6lecfr0wx3ahkwvgvg60qmv";

fn legacy(version: u8) -> String {
    base58::encode_check(&[&[version][..], &alice().key_hash()].concat())
}

#[test]
fn any_spelling_finds_the_account_and_a_bad_address_gets_its_reason() {
    let (mut chain, post) = one_post();
    chain.memo(&alice(), SET_NAME, &[b"Alice"]);
    chain.mine();
    let config = NodeConfig {
        chain: "main".into(),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 0);
    host.sync(&node);

    let address = alice().address("bitcoincash");
    let bare = &address["bitcoincash:".len()..];
    for spelling in [
        &address,
        &address.to_uppercase(),
        bare,
        &bare.to_uppercase(),
        TOKEN_AWARE,
        &legacy(0),
    ] {
        assert_eq!(
            host.json(&format!("/level/name/{spelling}"))["addr"],
            address
        );
        assert_eq!(
            host.json(&format!("/posts/by/{spelling}"))["posts"][0]["txid"],
            json!(post)
        );
        assert_eq!(
            host.json(&format!("/follow/following/{spelling}"))["followerAddr"],
            spelling
        );
        let account = host.json(&format!("/v1/accounts/{spelling}"));
        assert_eq!(
            (text(&account["address"]), text(&account["name"])),
            (&*address, "Alice")
        );
    }

    let testnet = alice().address("bchtest");
    let wrong = [
        (&*address.replacen(":q", ":p", 1), "bad checksum"),
        (&address[..address.len() - 1], "bad checksum"),
        (&testnet, "for testnet, not mainnet"),
        (&testnet["bchtest:".len()..], "for testnet, not mainnet"),
        (&legacy(0x6f), "for testnet, not mainnet"),
        (
            &address.replacen('b', "B", 1),
            "all lower case or all upper case",
        ),
        (&alice().address("simpleledger"), "unknown prefix"),
        (AS_SCRIPT, "a script's"),
    ];
    for (spelling, reason) in wrong {
        for (url, parameter) in [
            (format!("/posts/by/{spelling}"), "addr"),
            (format!("/posts/recent?viewer={spelling}"), "viewer"),
            (
                format!("/follow/state?follower={address}&followee={spelling}"),
                "followee",
            ),
            (format!("/v1/accounts/{spelling}"), "address"),
        ] {
            let reply = host.get(&url);
            assert_eq!(reply.status, 400, "{url}");
            assert_mentions(
                &reply.body,
                &[&format!("{parameter} is not an account"), reason],
            );
        }
        assert_eq!(host.get(&format!("/level/name/{spelling}")).status, 404);
    }
}
