//! Bytes that are nearly a transaction, a block or a txid.

use memo_decoder::{Block, Output, ParseError, Transaction, Txid};

use crate::fixtures::{memo, transaction, with_token};

#[test]
fn a_transaction_must_fill_its_input_exactly() {
    let mut raw = transaction(&[vec![1, 2]], &[(7, memo(0x02, &[b"a"]))]);
    let offset = raw.len();
    for len in 0..offset {
        assert!(matches!(
            Transaction::parse(&raw[..len]),
            Err(ParseError::Truncated { .. })
        ));
    }
    raw.push(0);
    assert_eq!(
        Transaction::parse(&raw),
        Err(ParseError::TrailingBytes { offset, count: 1 })
    );
}

#[test]
fn counts_are_not_believed() {
    let claiming = |header: usize| [vec![0; header], vec![0xff; 9]].concat();
    assert_eq!(
        Transaction::parse(&claiming(4)),
        Err(ParseError::Truncated { offset: 13 })
    );
    assert_eq!(
        Block::parse(&claiming(80)),
        Err(ParseError::Truncated { offset: 89 })
    );
    let padded = [2, 0, 0, 0, 0xfd, 1, 0];
    assert_eq!(
        Transaction::parse(&padded),
        Err(ParseError::NonMinimalSize { offset: 4 })
    );
}

#[test]
fn a_broken_token_prefix_stays_in_the_script() {
    let mut field = with_token(&memo(0x02, &[b"a"]));
    field[33] |= 0x80;
    assert_eq!(
        Output::new(1, &field),
        Output {
            satoshis: 1,
            script: &field,
            token: None
        }
    );
}

#[test]
fn txids_print_parse_and_sort_in_display_order() {
    let mut wire = [0; 32];
    wire[0] = 0xab;
    let txid = Txid::from_wire(wire);
    let hex = format!("{:0>64}", "ab");
    assert_eq!(txid.to_string(), hex);
    assert_eq!(hex.to_uppercase().parse(), Ok(txid));
    assert_eq!((txid.to_wire(), txid.reversed().to_display()), (wire, wire));
    assert!(txid < txid.reversed());
    for bad in [&hex[2..], &format!("0x{hex}"), &hex.replace('a', "g")] {
        assert!(bad.parse::<Txid>().is_err());
    }
}
