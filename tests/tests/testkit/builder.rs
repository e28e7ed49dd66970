//! Built chains are repeatable, and valid as far as an indexer can see.

use std::collections::{BTreeSet, HashMap, HashSet};

use memo_testkit::bitcoin::consensus::deserialize;
use memo_testkit::bitcoin::{self, OutPoint, Script, TxOut, secp256k1};
use memo_testkit::{
    Account, Activity, Block, ChainBuilder, Crowd, Forgery, Token, Tx, Txid, script,
};

const BUSY: Activity = Activity {
    transactions: 6000,
    per_block: 250,
    memo_share: 0.5,
    accounts: 100,
};

fn busy_chain(seed: u64, activity: Activity) -> (ChainBuilder, Vec<Txid>) {
    let mut chain = ChainBuilder::new(seed);
    let memos = chain.random_activity(activity);
    (chain, memos)
}

fn pushes(script: &Script) -> Vec<&[u8]> {
    let instructions = script
        .instructions()
        .map(|instruction| match instruction.unwrap() {
            bitcoin::script::Instruction::PushBytes(data) => data.as_bytes(),
            other => panic!("{other:?} is no push"),
        });
    instructions.collect()
}

fn txids(txs: &[Tx]) -> HashSet<Txid> {
    txs.iter().map(Tx::txid).collect()
}

/// Checks with the `bitcoin` crate alone.
fn assert_valid(chain: &ChainBuilder) {
    let mut unspent = HashMap::<OutPoint, TxOut>::new();
    for (height, pair) in (1..).zip(chain.blocks().windows(2)) {
        let block: bitcoin::Block = deserialize(pair[1].bytes()).unwrap();
        assert_eq!(block.block_hash(), pair[1].hash());
        assert_eq!(block.header.prev_blockhash, pair[0].hash());
        assert!(block.header.time > pair[0].header().time);
        assert!(block.check_merkle_root());
        block.header.validate_pow(block.header.target()).unwrap();
        let coinbase = &block.txdata[0].input[0].script_sig;
        assert_eq!(
            coinbase
                .instructions()
                .next()
                .unwrap()
                .unwrap()
                .script_num(),
            Some(height)
        );
        assert!(block.txdata[1..].is_sorted_by_key(|tx| tx.compute_txid().to_string()));
        for tx in &block.txdata {
            let txid = tx.compute_txid();
            unspent.extend(
                (0..)
                    .map(|vout| OutPoint::new(txid, vout))
                    .zip(tx.output.clone()),
            );
        }
        for tx in &block.txdata[1..] {
            let paid_in = tx.input.iter().map(|input| {
                let spent = unspent
                    .remove(&input.previous_output)
                    .expect("an unspent output");
                assert_unlocks(&input.script_sig, &spent.script_pubkey);
                spent.value.to_sat()
            });
            assert!(paid_in.sum::<u64>() > tx.output.iter().map(|out| out.value.to_sat()).sum());
        }
    }
}

fn assert_unlocks(unlocking: &Script, locking: &Script) {
    let pushes = pushes(unlocking);
    if locking.is_p2sh() {
        assert_eq!(
            &Script::from_bytes(pushes[pushes.len() - 1]).to_p2sh(),
            locking
        );
    } else if locking.is_p2pkh() {
        let [signature, key] = pushes[..] else {
            panic!("{unlocking} is not two pushes")
        };
        assert!(matches!(key, [2 | 3, x @ ..] if x.len() == 32));
        let key_hash: bitcoin::PubkeyHash = bitcoin::hashes::Hash::hash(key);
        assert_eq!(&bitcoin::ScriptBuf::new_p2pkh(&key_hash), locking);
        if signature.len() != 65 {
            secp256k1::ecdsa::Signature::from_der(&signature[..signature.len() - 1]).unwrap();
        }
    }
}

#[test]
fn the_seed_decides_every_byte() {
    let blocks = |seed| busy_chain(seed, Activity::default()).0.blocks().to_vec();
    assert_eq!(blocks(1), blocks(1));
    assert_ne!(blocks(1).last(), blocks(2).last());
}

#[test]
fn random_activity_is_valid_at_any_share() {
    for (memo_share, expected) in [(0.0, 0), (0.1, 600), (1.0, 6000)] {
        let (mut chain, memos) = busy_chain(1, Activity { memo_share, ..BUSY });
        assert_eq!(memos.len(), expected);
        let count: usize = chain
            .blocks()
            .iter()
            .map(|block| block.txs().len() - 1)
            .sum();
        assert!((6000..6300).contains(&count), "{count} transactions");
        chain.random_activity(Activity::default());
        assert_valid(&chain);
    }
}

#[test]
fn random_activity_has_the_promised_shape() {
    let (chain, memos) = busy_chain(1, BUSY);
    let memos: HashSet<Txid> = memos.into_iter().collect();
    let (mut codes, mut input_counts) = (BTreeSet::new(), BTreeSet::new());
    let mut chained = 0;
    for block in &chain.blocks()[3..] {
        let same_block = txids(block.txs());
        for tx in &block.txs()[1..] {
            let transaction = tx.decode();
            let parent = transaction.input[0].previous_output.txid;
            if let [0x6a, 2, 0x6d, code, ..] = transaction.output[0].script_pubkey.as_bytes() {
                codes.insert(*code);
                chained += usize::from(memos.contains(&parent));
                assert!(memos.contains(&tx.txid()));
                assert!(memos.contains(&parent) || !same_block.contains(&parent));
            } else {
                input_counts.insert(transaction.input.len());
                assert_eq!(transaction.output.len(), 2);
            }
        }
    }
    assert!(
        (1350..1650).contains(&chained),
        "{chained} of 3000 spend a Memo transaction"
    );
    assert_eq!(input_counts, BTreeSet::from([1, 2]));
    let social = [
        1, 2, 3, 4, 5, 6, 7, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x10, 0x13, 0x14, 0x16, 0x17,
    ];
    assert_eq!(
        Vec::from_iter(codes),
        [&social[..], &[0x24, 0x26, 0x7f]].concat()
    );
}

#[test]
fn a_crowd_can_act_one_transaction_at_a_time() {
    let mut chain = ChainBuilder::new(1);
    let mut crowd = Crowd::new(1, 40);
    let acts: HashSet<Txid> = (0..300).map(|_| crowd.act(&mut chain)).collect();
    assert!(acts.len() == 300 && acts.is_subset(&txids(chain.mine().txs())));
    assert_valid(&chain);
}

#[test]
fn an_account_spends_its_change_unless_told_otherwise() {
    let stranger = Account::new(500);
    let mut chain = ChainBuilder::new(1);
    let first = chain.memo(&stranger, 0x01, &[b"one"]);
    let apart = chain
        .tx(&stranger)
        .fresh_coin()
        .memo(0x02, &[b"apart"])
        .send();
    let second = chain.memo(&stranger, 0x01, &[b"two"]);
    let parent = |txid| chain.transaction(txid).spends().next().unwrap().txid;
    assert_eq!(parent(second), first);
    assert_ne!(parent(apart), first);
    chain.mine();
    assert_valid(&chain);
}

#[test]
fn a_held_post_and_its_descendants_are_mined_after_its_like() {
    let (alice, bob) = (Account::new(0), Account::new(1));
    let mut chain = ChainBuilder::new(1);
    let post = chain.memo(&alice, 0x02, &[b"late"]);
    chain.hold(post);
    let name = chain.memo(&alice, 0x01, &[b"Alice"]);
    let like = chain.memo(&bob, 0x04, &[&script::wire(post)]);
    assert_eq!(txids(&chain.mine().txs()[1..]), HashSet::from([like]));
    chain.release(post);
    assert_eq!(txids(&chain.mine().txs()[1..]), HashSet::from([post, name]));
    assert_valid(&chain);
}

#[test]
fn forks_differ_and_can_double_spend_or_share_transactions() {
    let (alice, bob) = (Account::new(0), Account::new(1));
    let mut chain = ChainBuilder::new(1);
    let victim = chain.memo(&alice, 0x02, &[b"victim"]);
    let (mut rival, mut other) = (chain.fork(), chain.fork());
    let tips = [&mut chain, &mut rival, &mut other].map(|branch| branch.mine_empty(1)[0].hash());
    assert_eq!(HashSet::from(tips).len(), 3);

    let common = chain.memo(&bob, 0x02, &[b"on both"]);
    let winner = rival
        .double_spend(&alice, victim)
        .memo(0x02, &[b"winner"])
        .send();
    assert!(
        rival
            .transaction(winner)
            .spends()
            .eq(chain.transaction(victim).spends())
    );
    rival.include(&chain.transaction(common));
    let later = [alice, bob].map(|author| rival.memo(&author, 0x02, &[b"later"]));
    let parents = later.map(|txid| rival.transaction(txid).spends().next().unwrap().txid);
    assert_eq!(parents, [winner, common]);
    for branch in [&mut chain, &mut rival] {
        branch.mine();
        assert_valid(branch);
    }
}

#[test]
fn each_forgery_shows_the_victims_key_and_has_its_one_flaw() {
    let victim = Account::new(0);
    let mut chain = ChainBuilder::new(1);
    let shapes = Forgery::ALL.map(|how| {
        let txid = chain.forge(how, &victim, 0x01, &[b"forged"]);
        let [input] = &chain.transaction(txid).decode().input[..] else {
            panic!("one input")
        };
        let OutPoint { txid, vout } = input.previous_output;
        let spent = &chain.transaction(txid).decode().output[vout as usize].script_pubkey;
        let pushes = pushes(&input.script_sig);
        assert_eq!(pushes[1], victim.public_key());
        (
            pushes.len(),
            spent.is_p2sh(),
            spent.as_bytes() == victim.script(),
            pushes[0][70],
        )
    });
    let expected = [
        (3, true, false, 0x41),
        (2, true, false, 0x41),
        (2, false, false, 0x41),
        (2, false, true, 0xc3),
    ];
    assert_eq!(shapes, expected);
    chain.mine();
    assert_valid(&chain);
}

#[test]
fn a_transaction_can_have_tokens_several_owners_and_other_signatures() {
    let (alice, bob) = (Account::new(0), Account::new(1));
    let mut chain = ChainBuilder::new(1);
    let category = chain.tip().txs()[0].txid();
    let token = Token {
        category,
        amount: 300,
        nft: Some((1, vec![9; 40])),
    };
    let gift = chain
        .tx(&alice)
        .token_output(5000, &token, &bob.script())
        .send();
    let field = chain
        .transaction(gift)
        .decode()
        .output
        .remove(0)
        .script_pubkey;
    assert_eq!(
        Token::split(field.as_bytes()),
        (Some(token), &bob.script()[..])
    );

    let coin = chain.coin(gift, 0);
    let joint = chain
        .tx(&alice)
        .spend_as(coin, &bob)
        .fresh_coin()
        .schnorr()
        .sighash(0xc1)
        .send();
    let inputs = chain.transaction(joint).decode().input;
    let signers = inputs.iter().map(|input| {
        let pushes = pushes(&input.script_sig);
        assert_eq!((pushes[0].len(), pushes[0][64]), (65, 0xc1));
        pushes[1].to_vec()
    });
    assert!(signers.eq([bob, alice].map(|account| account.public_key())));
    chain.mine();
    assert_valid(&chain);
}

#[test]
fn pushes_of_every_width_read_back() {
    for length in [0, 75, 76, 255, 256, 65_535, 65_536] {
        let item = vec![7; length];
        assert_eq!(
            pushes(Script::from_bytes(&script::pushes(&[&item]))),
            [&item]
        );
    }
}

#[test]
fn a_block_is_read_only_if_it_is_whole() {
    let block = ChainBuilder::new(1).tip().clone();
    assert_eq!(Block::from_bytes(block.bytes()).unwrap().txs(), block.txs());
    assert!(Block::from_bytes(&block.bytes()[..200]).is_err());
    assert!(Block::from_bytes(&[block.bytes(), &[0]].concat()).is_err());
}
