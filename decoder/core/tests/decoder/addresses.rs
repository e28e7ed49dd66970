//! Addresses as people paste them.

use memo_decoder::Network::{Mainnet, Regtest, Testnet};
use memo_decoder::{Address, AddressError, KeyHash, Network, cashaddr};

use crate::fixtures::{p2pkh, p2sh};

const OWNER: KeyHash = KeyHash([0x42; 20]);

fn legacy(version: u8) -> String {
    bitcoin::base58::encode_check(&[&[version][..], &OWNER.0].concat())
}

fn unprefixed(address: &str) -> &str {
    address.split_once(':').unwrap().1
}

#[test]
fn every_spelling_names_one_account() {
    for (network, version) in [(Mainnet, 0x00), (Testnet, 0x6f), (Regtest, 0x6f)] {
        let address = OWNER.address(network);
        let plain = address.to_string();
        for spelling in [
            plain.clone(),
            plain.to_uppercase(),
            unprefixed(&plain).into(),
            unprefixed(&plain).to_uppercase(),
            format!(" \t{plain}\r\n"),
            cashaddr::encode(network.prefix(), 2, &OWNER.0).unwrap(),
            legacy(version),
        ] {
            assert_eq!(
                Address::parse(&spelling, network),
                Ok(address),
                "{spelling}"
            );
        }
        assert_eq!(Address::from_script(&p2pkh(OWNER), network), Some(address));
        assert_eq!(address.script(), p2pkh(OWNER));
        assert_eq!(address.to_base58(), Some(legacy(version)));
    }
}

#[test]
fn script_addresses_are_not_accounts() {
    let p2sh32 = [&[0xaa, 32][..], &[1; 32], &[0x87]].concat();
    for (script, hash) in [(p2sh([1; 20]), &[1; 20][..]), (p2sh32, &[1; 32])] {
        let address = Address::from_script(&script, Mainnet).unwrap();
        assert_eq!((address.key_hash(), address.hash()), (None, hash));
        assert_eq!(address.script(), script);
        assert_eq!(address.to_base58().is_some(), hash.len() == 20);
        assert_eq!(
            Ok(address.to_string()),
            cashaddr::encode("bitcoincash", 1, hash)
        );
        let token_aware = cashaddr::encode("bitcoincash", 3, hash).unwrap();
        assert_eq!(Address::parse(&token_aware, Mainnet), Ok(address));
        assert_eq!(Address::from_script(&script[1..], Mainnet), None);
    }
    let address = Address::from_script_hash(OWNER.0, Regtest);
    assert_eq!(Address::parse(&legacy(0xc4), Regtest), Ok(address));
    assert_eq!(address.to_base58(), Some(legacy(0xc4)));
    let on_mainnet = Address::from_script_hash(OWNER.0, Mainnet);
    assert_eq!(on_mainnet.to_base58(), Some(legacy(0x05)));
}

#[test]
fn errors_say_what_is_wrong() {
    let good = OWNER.address(Mainnet).to_string();
    let regtest = OWNER.address(Regtest).to_string();
    let encode = |prefix, kind, hash: &[u8]| cashaddr::encode(prefix, kind, hash).unwrap();
    let wrong_network = |found| AddressError::WrongNetwork {
        found,
        expected: Mainnet,
    };
    for (text, error) in [
        (" ".into(), AddressError::Empty),
        (good.replacen(":q", ":p", 1), AddressError::BadChecksum),
        (unprefixed(&good)[1..].into(), AddressError::BadChecksum),
        (
            regtest.replace("bchreg", "bitcoincash"),
            AddressError::BadChecksum,
        ),
        (legacy(0).replacen('1', "2", 1), AddressError::BadChecksum),
        (good.replacen(":q", ":Q", 1), AddressError::MixedCase),
        (
            good.replacen(":q", ":é", 1),
            AddressError::InvalidCharacter { position: 13 },
        ),
        ("10".into(), AddressError::InvalidCharacter { position: 2 }),
        ("bitcoincash:".into(), AddressError::BadLength),
        ("1".repeat(35), AddressError::BadLength),
        (unprefixed(&regtest).into(), wrong_network(Regtest)),
        (regtest.clone(), wrong_network(Regtest)),
        (legacy(0x6f), wrong_network(Testnet)),
        (
            encode("ecash", 0, &OWNER.0),
            AddressError::UnknownPrefix { expected: Mainnet },
        ),
        (
            encode("bitcoincash", 0, &[1; 32]),
            AddressError::UnknownType { kind: 0, len: 32 },
        ),
        (
            legacy(0x30),
            AddressError::UnknownType {
                kind: 0x30,
                len: 20,
            },
        ),
    ] {
        assert_eq!(Address::parse(&text, Mainnet), Err(error), "{text}");
    }
    assert_eq!(
        wrong_network(Regtest).to_string(),
        "the address is for regtest, not mainnet"
    );
}

#[test]
fn networks_parse_from_their_names_and_a_nodes() {
    for network in Network::ALL {
        assert_eq!(network.to_string().parse(), Ok(network));
    }
    assert_eq!("main".parse(), Ok(Mainnet));
    assert_eq!("chip".parse(), Ok(Testnet));
    assert!("signet".parse::<Network>().is_err());
}
