//! A satoshi counts once, however many actions its transaction has.

use fastrand::Rng;
use memo_plugin::contract::Transaction;
use memo_testkit::Txid;
use memo_testkit::bitcoin::TxOut;
use memo_testkit::script::wire;
use serde_json::Value;

use crate::harness::*;

const PAYER: User = 0;

fn like(post: Txid) -> TxOut {
    memo(LIKE, &[&wire(post)])
}

fn tips(index: &Index, post: Txid) -> u64 {
    let shown = index.json(format!("/v1/posts/{post}"));
    shown["tips"].as_u64().unwrap()
}

fn received(index: &Index, user: User) -> Value {
    index.json(format!("/v1/accounts/{}", address(user)))["tips"].take()
}

fn unseen_post(index: &mut Index, author: User) -> Transaction {
    index.sign(author, &[memo(POST, &[b"text"])])
}

#[test]
fn the_first_like_of_an_author_takes_the_payment() {
    let mut index = Index::default();
    let posts = [2, 1, 1, 1, 2, 1].map(|author| index.post(author, "text"));
    let outputs = [
        &posts.map(like)[..],
        &[pay(1, 800), pay(2, 500), pay(1, 100)],
    ]
    .concat();
    index.send(PAYER, &outputs);

    assert_eq!(posts.map(|post| tips(&index, post)), [500, 900, 0, 0, 0, 0]);
    assert_eq!([1, 2].map(|user| received(&index, user)), [900, 500]);
    let top = index.all("/v1/posts/top?by=tips", 9);
    assert_eq!(txids(&top), [posts[1], posts[0]]);
}

#[test]
fn a_transactions_ninth_like_counts_and_carries_no_tip() {
    let mut index = Index::default();
    let authors: [User; 9] = std::array::from_fn(|number| number as User + 1);
    let posts = authors.map(|author| index.post(author, "text"));
    let payments = authors.map(|author| pay(author, 800));
    index.send(PAYER, &[posts.map(like), payments].concat());

    let shown = posts.map(|post| index.json(format!("/v1/posts/{post}")));
    assert!(shown.iter().all(|post| post["counts"]["likes"] == 1));
    assert_eq!(
        posts.map(|post| tips(&index, post)),
        [800, 800, 800, 800, 800, 800, 800, 800, 0]
    );
}

#[test]
fn the_first_send_takes_the_payment_from_later_sends_and_from_likes() {
    let mut index = Index::default();
    let post = index.post(1, "text");
    let send = |user, text: &[u8]| memo(SEND, &[&hash(user), text]);
    let actions = [like(post), send(1, b"a"), send(1, b"b"), send(2, b"c")];
    index.send(PAYER, &[&actions[..], &[pay(1, 800), pay(2, 500)]].concat());

    let sends = index.all(format!("/v1/accounts/{}/sends", address(PAYER)), 9);
    let amounts: Vec<_> = sends.iter().rev().map(|it| &it["satoshis"]).collect();
    assert_eq!(amounts, [800, 0, 500]);
    assert_eq!(tips(&index, post), 0);
}

#[test]
fn in_any_order_each_author_is_credited_what_was_paid() {
    for seed in 0..200 {
        let (mut rng, mut index) = (Rng::with_seed(seed), Index::default());
        let authors = [(); 6].map(|()| rng.u32(1..=3));
        let posts = authors.map(|author| unseen_post(&mut index, author));
        let (mut transactions, mut paid) = (posts.to_vec(), [0; 4]);
        for _ in 0..4 {
            let liked: Vec<_> = (0..6).filter(|_| rng.bool()).collect();
            let mut outputs: Vec<_> = liked.iter().map(|&at| like(id(&posts[at]))).collect();
            for payee in 1..=3 {
                let satoshis = rng.u64(1..1000);
                outputs.push(pay(payee, satoshis));
                if liked.iter().any(|&at| authors[at] == payee) {
                    paid[payee as usize] += satoshis;
                }
            }
            rng.shuffle(&mut outputs);
            transactions.push(index.sign(PAYER, &outputs));
        }
        rng.shuffle(&mut transactions);
        transactions.iter().for_each(|it| _ = index.add(it));

        for author in 1..=3 {
            let own = posts.iter().zip(authors).filter(|&(_, by)| by == author);
            let (mut of_posts, mut of_likes) = (0, 0);
            for (post, _) in own {
                of_posts += tips(&index, id(post));
                let likes = index.all(format!("/v1/posts/{}/likes", id(post)), 9);
                of_likes += (likes.iter().filter_map(|it| it["satoshis"].as_u64())).sum::<u64>();
            }
            let expected = paid[author as usize];
            assert_eq!([of_posts, of_likes], [expected; 2], "seed {seed}");
            assert_eq!(received(&index, author), expected, "seed {seed}");
        }
    }
}

#[test]
fn posts_that_come_after_many_shared_payments_take_each_once_with_bounded_work() {
    let writes = [100, 1000].map(|payments| {
        let mut index = Index::default();
        let posts = [(); 6].map(|()| unseen_post(&mut index, 1));
        let likes = posts.each_ref().map(|post| like(id(post)));
        for _ in 0..payments {
            index.send(PAYER, &[&likes[..], &[pay(1, 600)]].concat());
        }
        let writes: Vec<_> = posts.iter().rev().map(|post| index.add(post)).collect();
        assert_eq!(received(&index, 1), 600 * payments);
        writes
    });
    assert_eq!(writes[0], writes[1]);
}
