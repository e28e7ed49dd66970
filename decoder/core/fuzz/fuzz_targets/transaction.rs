//! What parses accounts for every byte, and for every Memo output.

#![no_main]

use libfuzzer_sys::fuzz_target;
use memo_decoder::{Block, DecodedTransaction, MEMO_PREFIX, Network, Output, Transaction};

fn size_len(size: u64) -> usize {
    match size {
        ..0xfd => 1,
        0xfd..=0xffff => 3,
        0x1_0000..=0xffff_ffff => 5,
        _ => 9,
    }
}

fn sized(len: usize) -> usize {
    size_len(len as u64) + len
}

fn list_len(items: impl Iterator<Item = usize> + Clone) -> usize {
    size_len(items.clone().count() as u64) + items.sum::<usize>()
}

fn output_len(output: Output) -> usize {
    let prefix = output.token.map_or(0, |token| {
        let commitment = token
            .nft
            .map(|nft| nft.commitment.len())
            .filter(|&len| len > 0);
        let amount = Some(token.amount).filter(|&amount| amount > 0);
        34 + commitment.map_or(0, sized) + amount.map_or(0, size_len)
    });
    8 + sized(prefix + output.script.len())
}

fuzz_target!(|data: &[u8]| {
    let block = [&[0; 80][..], &[1], data].concat();
    let in_block = Block::parse(&block)
        .ok()
        .and_then(|block| block.transactions().next());
    assert_eq!(in_block, Transaction::parse(data).ok());
    let Some(transaction) = in_block else { return };

    let inputs = list_len(
        transaction
            .inputs()
            .map(|input| 40 + sized(input.script.len())),
    );
    assert_eq!(
        8 + inputs + list_len(transaction.outputs().map(output_len)),
        data.len()
    );

    assert!(
        transaction
            .signer(&[])
            .is_none_or(|signer| !signer.verified)
    );
    let bare = vec![Some(&[0x51][..]); transaction.inputs().count()];
    assert_eq!(transaction.signer(&bare), None);

    let decoded = DecodedTransaction::new(&transaction, &[], Network::Mainnet);
    let json = serde_json::to_value(decoded).unwrap();
    let count = |key: &str| json[key].as_array().unwrap().len();
    let memos = transaction
        .outputs()
        .filter(|output| output.script.starts_with(&MEMO_PREFIX));
    assert_eq!(count("actions") + count("errors"), memos.count());
});
