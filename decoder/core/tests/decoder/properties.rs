//! Seeded property tests, the same on every run.

use bitcoin::consensus::deserialize;
use bitcoin::hashes::Hash;
use memo_decoder::{
    Action, Address, Asset, Block, DecodedTransaction, EncodeError, KeyHash, Network, Output,
    Payee, SaleItem, SaleSignature, Text, Transaction, Txid, decode_script,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::fixtures::{ALL, key, memo, p2pkh, p2sh, pushes, signature, transaction, with_token};

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(0x6d02),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn bytes(len: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), len)
}

/// One of each action, in the order of [`Action::NAMES`].
fn every_action<'a>(
    [id, other_id]: [Txid; 2],
    address: KeyHash,
    [text, topic]: [Text<'a>; 2],
    number: u16,
    items: Vec<SaleItem>,
    signatures: Vec<SaleSignature<'a>>,
) -> Vec<Action<'a>> {
    let [poll_type, option_count] = number.to_le_bytes();
    vec![
        Action::SetName { name: text },
        Action::Post { text },
        Action::Reply { parent: id, text },
        Action::Like { post: id },
        Action::SetProfile { text },
        Action::Follow { address },
        Action::Unfollow { address },
        Action::SetProfilePic { url: text },
        Action::Repost { post: id, text },
        Action::TopicMessage { topic, text },
        Action::TopicFollow { topic },
        Action::TopicUnfollow { topic },
        Action::TopicRepost {
            post: id,
            topic,
            text,
        },
        Action::PollCreate {
            poll_type,
            option_count,
            question: text,
        },
        Action::PollOption { poll: id, text },
        Action::PollVote { target: id, text },
        Action::Mute { address },
        Action::Unmute { address },
        Action::LinkRequest { address, text },
        Action::LinkAccept { request: id, text },
        Action::LinkRevoke { accept: id, text },
        Action::Send { address, text },
        Action::SetAlias {
            address,
            alias: text,
        },
        Action::TokenSell {
            items: items.clone(),
        },
        Action::TokenOffer { sale: id, items },
        Action::TokenSignature {
            target: id,
            signatures,
        },
        Action::TokenPin {
            post: id,
            token_txid: other_id,
            token_vout: number,
        },
    ]
}

fn txid() -> impl Strategy<Value = Txid> {
    any::<[u8; 32]>().prop_map(Txid::from_wire)
}

fn sale_item() -> impl Strategy<Value = SaleItem> {
    let payee = prop_oneof![
        Just(Payee::Signer),
        any::<[u8; 20]>().prop_map(|hash| Payee::Key(KeyHash(hash))),
        any::<[u8; 20]>().prop_map(Payee::Script),
    ];
    prop_oneof![
        (txid(), any::<u16>()).prop_map(|(txid, vout)| SaleItem::Input { txid, vout }),
        (
            select(vec![Asset::Tokens, Asset::Satoshis]),
            payee,
            any::<u64>()
        )
            .prop_map(|(asset, payee, amount)| SaleItem::Output {
                asset,
                payee,
                amount
            }),
    ]
}

/// Scripts near enough to Memo that every layout is sometimes met.
fn script() -> impl Strategy<Value = Vec<u8>> {
    let field = select(vec![0, 1, 2, 8, 20, 32, 65, 300]).prop_flat_map(|len| bytes(len..len + 1));
    let near_memo = (0u8..0x38, vec(field, 0..4)).prop_map(|(code, fields)| {
        memo(code, &fields.iter().map(Vec::as_slice).collect::<Vec<_>>())
    });
    let script = prop_oneof![bytes(0..40), near_memo];
    (script, any::<bool>())
        .prop_map(|(script, token)| if token { with_token(&script) } else { script })
}

/// A transaction with up to three bytes overwritten.
fn mutated_transaction() -> impl Strategy<Value = Vec<u8>> {
    let input = prop_oneof![bytes(0..300), Just(pushes(&[&signature(ALL), &key(1)]))];
    let outputs = vec((any::<u64>(), script()), 0..4);
    (vec(input, 1..4), outputs, vec(any::<(Index, u8)>(), 0..4)).prop_map(
        |(inputs, outputs, edits)| {
            let mut raw = transaction(&inputs, &outputs);
            for (index, byte) in edits {
                *index.get_mut(&mut raw) = byte;
            }
            raw
        },
    )
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn encode_then_decode_is_the_identity(
        ids in [txid(), txid()],
        address: [u8; 20],
        (text, topic) in (bytes(1..230), bytes(1..100)),
        number: u16,
        items in vec(sale_item(), 1..5),
        with_key: bool,
    ) {
        let (signature, key) = (signature(ALL), key(1));
        let signatures = vec![SaleSignature { signature: &signature, pubkey: with_key.then_some(&key) }];
        let texts = [Text(&text), Text(&topic)];
        let actions = every_action(ids, KeyHash(address), texts, number, items, signatures);
        prop_assert_eq!(actions.iter().map(Action::name).collect::<Vec<_>>(), Action::NAMES);
        for action in actions {
            match action.text_left() {
                Some(left @ ..0) => {
                    let limit = action.text_limit().unwrap();
                    let error = EncodeError::TextTooLong { over: left.unsigned_abs(), limit };
                    prop_assert_eq!(action.encode(), Err(error));
                }
                _ => {
                    let script = action.encode()?;
                    prop_assert!(script.len() <= 223);
                    prop_assert_eq!(decode_script(&script), Some(Ok(action)));
                }
            }
        }
    }

    #[test]
    fn the_parser_agrees_with_the_bitcoin_crate(raw in mutated_transaction()) {
        // No inputs is how that crate's chain marks segwit.
        prop_assume!(raw[4] != 0);
        let (ours, theirs) = (Transaction::parse(&raw), deserialize::<bitcoin::Transaction>(&raw));
        prop_assert_eq!(ours.is_ok(), theirs.is_ok());
        if let (Ok(ours), Ok(theirs)) = (ours, theirs) {
            prop_assert_eq!(ours.txid().to_wire(), theirs.compute_txid().to_byte_array());
            let inputs = theirs.input.iter().map(|input| {
                let bitcoin::OutPoint { txid, vout } = input.previous_output;
                (txid.to_byte_array(), vout, input.script_sig.as_bytes(), input.sequence.0)
            });
            prop_assert!(ours.inputs().map(|i| (i.txid().to_wire(), i.vout, i.script, i.sequence)).eq(inputs));
            let outputs = theirs.output.iter().map(|o| Output::new(o.value.to_sat(), o.script_pubkey.as_bytes()));
            prop_assert!(ours.outputs().eq(outputs));
        }
    }

    #[test]
    fn every_memo_output_of_any_bytes_is_an_action_or_an_error(
        raw in prop_oneof![bytes(0..200), mutated_transaction()],
    ) {
        let block = [&[0; 80][..], &[1], &raw].concat();
        let in_block = Block::parse(&block).ok().and_then(|block| block.transactions().next());
        prop_assert_eq!(in_block, Transaction::parse(&raw).ok());
        if let Some(transaction) = in_block {
            let json = serde_json::to_value(DecodedTransaction::new(&transaction, &[], Network::Mainnet))?;
            let count = |key: &str| json[key].as_array().unwrap().len();
            let memos = transaction.outputs().filter(|o| o.script.starts_with(b"\x6a\x02\x6d"));
            prop_assert_eq!(count("actions") + count("errors"), memos.count());
        }
    }

    #[test]
    fn a_verified_signer_survives_learning_the_other_coins(
        inputs in vec((select(vec![ALL, 0xc3]), any::<[bool; 3]>()), 1..5),
    ) {
        let (mut scripts, mut coins) = (Vec::new(), Vec::new());
        for (&(kind, [padded, is_p2pkh, known]), owner) in inputs.iter().zip(0..) {
            scripts.push([vec![0; padded.into()], pushes(&[&signature(kind), &key(owner)])].concat());
            let hash = KeyHash::of(&key(owner));
            coins.push((if is_p2pkh { p2pkh(hash) } else { p2sh(hash.0) }, known));
        }
        let all: Vec<_> = coins.iter().map(|(script, _)| Some(&script[..])).collect();
        let some: Vec<_> = coins.iter().map(|(script, known)| known.then_some(&script[..])).collect();
        let raw = transaction(&scripts, &[]);
        let transaction = Transaction::parse(&raw)?;
        prop_assert!(transaction.signer(&all).is_none_or(|signer| signer.verified));
        if let Some(signer) = transaction.signer(&some).filter(|signer| signer.verified) {
            prop_assert_eq!(transaction.signer(&all), Some(signer));
        }
    }

    #[test]
    fn an_address_survives_printing_but_not_a_typo(
        hash: [u8; 20],
        network in select(&Network::ALL[..]),
        (index, typo) in any::<(Index, char)>(),
    ) {
        let address = KeyHash(hash).address(network);
        let mut text = address.to_string();
        prop_assert_eq!(Address::parse(&text, network), Ok(address));
        let at = index.index(text.len());
        text.replace_range(at..=at, &typo.to_string());
        prop_assert_eq!(Address::parse(&text, network).is_ok(), text == address.to_string());
    }
}
