//! The author rule, one way of cheating at a time.

use memo_decoder::{KeyHash, Signer, Transaction};

use crate::fixtures::{ALL, key, p2pkh, p2sh, pushes, signature, transaction};

const VICTIM: u8 = 1;
const FORGER: u8 = 2;
/// SINGLE and ANYONECANPAY, as MIP-9 sellers publish it.
const SINGLE: u8 = 0xc3;

fn spend(owner: u8, kind: u8) -> Vec<u8> {
    pushes(&[&signature(kind), &key(owner)])
}

fn coin(owner: u8) -> Option<Vec<u8>> {
    Some(p2pkh(KeyHash::of(&key(owner))))
}

fn verified(owner: u8) -> Option<Signer> {
    Some(Signer {
        key_hash: KeyHash::of(&key(owner)),
        verified: true,
    })
}

fn inferred(owner: u8) -> Option<Signer> {
    verified(owner).map(|signer| Signer {
        verified: false,
        ..signer
    })
}

/// The signer of inputs given as an unlocking script and the coin that it spends.
fn signer(inputs: &[(Vec<u8>, Option<Vec<u8>>)]) -> Option<Signer> {
    let (scripts, spent): (Vec<_>, Vec<_>) = inputs
        .iter()
        .map(|(script, coin)| (script.clone(), coin.as_deref()))
        .unzip();
    Transaction::parse(&transaction(&scripts, &[]))
        .unwrap()
        .signer(&spent)
}

#[test]
fn the_first_qualifying_input_wins() {
    let second = (spend(4, ALL), coin(4));
    assert_eq!(
        signer(&[(spend(3, ALL), coin(3)), second.clone()]),
        verified(3)
    );
    assert_eq!(
        signer(&[(spend(3, ALL), None), second.clone()]),
        inferred(3)
    );
    assert_eq!(signer(&[second, (spend(3, ALL), None)]), verified(4));
}

#[test]
fn a_key_before_a_redeem_script_names_nobody() {
    let script = pushes(&[&signature(ALL), &key(VICTIM), &[0x6d, 0x51]]);
    assert_eq!(signer(&[(script.clone(), Some(p2sh([0; 20])))]), None);
    assert_eq!(signer(&[(script.clone(), None)]), None);
    assert_eq!(
        signer(&[(script, None), (spend(FORGER, ALL), coin(FORGER))]),
        verified(FORGER)
    );
}

#[test]
fn only_the_coin_exposes_a_spend_shaped_like_p2pkh() {
    let key_as_redeem_script = p2sh(KeyHash::of(&key(VICTIM)).0);
    let anyone_can_spend = vec![0x6d, 0x51];
    for script in [key_as_redeem_script, anyone_can_spend] {
        assert_eq!(signer(&[(spend(VICTIM, ALL), Some(script))]), None);
    }
    assert_eq!(signer(&[(spend(VICTIM, ALL), None)]), inferred(VICTIM));
}

#[test]
fn a_signature_must_cover_every_output() {
    for kind in [0x42, 0x43, 0xc2, SINGLE] {
        for known in [coin(VICTIM), None] {
            let inputs = [
                (spend(VICTIM, kind), known),
                (spend(FORGER, ALL), coin(FORGER)),
            ];
            assert_eq!(signer(&inputs[..1]), None);
            assert_eq!(signer(&inputs), verified(FORGER));
        }
    }
    for kind in [ALL, 0x61, 0xc1] {
        assert_eq!(signer(&[(spend(3, kind), coin(3))]), verified(3));
    }
}

#[test]
fn a_decoy_signature_is_not_the_one_checked() {
    let (real, decoy) = (spend(VICTIM, SINGLE), spend(VICTIM, ALL));
    let op_2drop = vec![0x6d];
    for script in [
        [pushes(&[&signature(ALL)]), real.clone()].concat(),
        [decoy.clone(), real.clone()].concat(),
        [real, decoy, op_2drop].concat(),
    ] {
        assert_eq!(signer(&[(script.clone(), coin(VICTIM))]), None);
        assert_eq!(signer(&[(script, None)]), None);
    }
}

#[test]
fn extra_pushes_need_their_coin_and_cast_doubt_without_it() {
    let padded = [pushes(&[b"padding"]), spend(3, ALL)].concat();
    let second = (spend(4, ALL), coin(4));
    assert_eq!(
        signer(&[(padded.clone(), coin(3)), second.clone()]),
        verified(3)
    );
    assert_eq!(signer(&[(padded.clone(), None)]), None);
    assert_eq!(signer(&[(padded, None), second]), inferred(4));
}

#[test]
fn inference_needs_a_well_encoded_signature_and_key() {
    let der = |r: &[u8]| {
        let len = r.len() as u8;
        [&[0x30, len + 5, 2, len], r, &[2, 1, 1, ALL]].concat()
    };
    let infer = |signature: &[u8], key: &[u8]| signer(&[(pushes(&[signature, key]), None)]);
    assert_eq!(infer(&der(&[0, 0x80]), &key(3)), inferred(3));
    for bad in [der(&[0x80]), der(&[0, 1]), der(&[]), vec![ALL; 71], vec![]] {
        assert_eq!(infer(&bad, &key(3)), None);
    }
    assert!(infer(&signature(ALL), &[4; 65]).is_some());
    for bad in [&[4; 33][..], &[2; 65], &[6; 65], &[]] {
        assert_eq!(infer(&signature(ALL), bad), None);
    }
}

#[test]
fn a_coinbase_has_no_author() {
    let mut raw = transaction(&[spend(VICTIM, ALL)], &[]);
    raw[37..41].fill(0xff);
    let coinbase = Transaction::parse(&raw).unwrap();
    assert!(coinbase.inputs().all(|input| input.is_coinbase()));
    assert_eq!(coinbase.signer(&[]), None);
}
