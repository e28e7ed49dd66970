//! MIP-9's listings, offers and signatures, and pins.

use memo_testkit::script::{self, displayed, wire};
use memo_testkit::slp::{self, FUNGIBLE};
use memo_testkit::{Account, OutPoint, Signer, Txid};
use serde_json::{Value, json};

use super::{DUST, Scene, all, people, pick};
use crate::support::{POST, txids};

const PRICE: u64 = 50_000;
const SELL: u8 = 0x30;
const OFFER: u8 = 0x31;
const SIGNATURE: u8 = 0x32;
const PIN: u8 = 0x35;

impl Scene {
    /// Lists output 1 of `coin`.
    fn list(&mut self, seller: Account, coin: Txid, price: u64) -> Txid {
        self.chain
            .tx(&seller)
            .output(0, &slp::listing(OutPoint::new(coin, 1), price))
            .send()
    }

    /// Carol takes the 10 tokens of a genesis.
    fn buy(&mut self, id: Txid, seller: Account, price: u64) -> Txid {
        let (carol, coin) = (people()[2], self.chain.coin(id, 1));
        let tx = self.chain.tx(&carol).funded().spend_as(coin, &seller);
        tx.output(0, &slp::send(FUNGIBLE, id, &[10]))
            .pay(&carol, DUST)
            .pay(&seller, price)
            .send()
    }

    fn sale(&self, txid: Txid, fields: &str) -> Value {
        pick(&self.host.json(&format!("/v1/sales/{txid}")), fields)
    }

    fn sales(&self, query: &str) -> Vec<Txid> {
        txids(&all(&self.host, &format!("/v1/sales?{query}")).into())
    }
}

#[test]
fn a_sale_is_open_until_it_is_sold_withdrawn_or_cancelled() {
    let (mut it, [_, bob, _]) = (Scene::new(), people());
    let ids = [(); 5].map(|()| it.issue(bob, 10));
    let [open, sold, withdrawn, cancelled, underpaid] = ids.map(|id| it.list(bob, id, PRICE));
    it.mine();
    assert_eq!(it.sales("state=open").len(), 5);
    assert_eq!(
        it.sale(open, "state amount price"),
        json!(["open", "10", PRICE])
    );

    let purchase = it.buy(ids[1], bob, PRICE);
    let newer = it.list(bob, ids[2], PRICE - 1);
    let burn = it.transfer(b"\x6a", &[(ids[3], 1)], &[]);
    let gift = it.buy(ids[4], bob, PRICE - 1);
    it.relay();
    for pending in [true, false] {
        let state = |txid| it.sale(txid, "state pending spentBy replacedBy");
        assert_eq!(state(sold), json!(["sold", pending, purchase, null]));
        assert_eq!(state(withdrawn), json!(["withdrawn", pending, null, newer]));
        assert_eq!(state(cancelled), json!(["cancelled", pending, burn, null]));
        assert_eq!(state(underpaid), json!(["cancelled", pending, gift, null]));
        assert_eq!(it.sales("state=open"), [newer, open]);
        it.mine();
    }
    assert_eq!(it.sales(&format!("token={}", ids[2])), [newer, withdrawn]);
    assert_eq!(
        it.sales(&format!("state=sold&seller={}", bob.address("slpreg"))),
        [sold]
    );

    it.node.reorg(2, &{
        let mut rival = memo_testkit::ChainBuilder::on_top_of(it.chain.blocks()[..3].to_vec(), 2);
        rival.mine_empty(2);
        rival.blocks()[3..].to_vec()
    });
    it.node
        .mempool()
        .into_iter()
        .for_each(|txid| it.node.remove_from_mempool(txid));
    it.host.wait_for_mempool(&it.node);
    assert_eq!(it.sales("state=open").len(), 5);
}

#[test]
fn a_listing_of_invalid_tokens_or_of_a_strangers_is_not_open() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let [id, other] = [(); 2].map(|()| it.issue(bob, 10));
    let excess = it.transfer(&slp::send(FUNGIBLE, other, &[11]), &[(other, 1)], &[bob]);
    let (own, invalid) = (it.list(bob, id, PRICE), it.list(bob, excess, PRICE));
    it.mine();
    let stolen = it.list(carol, id, 1000);
    it.mine();
    assert_eq!(it.sale(invalid, "state token"), json!(["invalid", null]));
    assert_eq!(it.sale(stolen, "state"), json!(["unproven"]));
    assert_eq!(it.sales("state=open"), [own]);
}

#[test]
fn the_holders_signature_lets_another_address_list() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let (holder, key) = (Account::signing(7), Signer::new(7));
    for with_key in [false, true] {
        let id = it.issue(holder, 10);
        let (sale, coin) = (it.list(bob, id, PRICE), it.chain.coin(id, 1));
        let public_key = holder.public_key();
        let publish = |it: &mut Scene, signature: &[u8]| {
            let fields = [&wire(sale)[..], signature, &public_key];
            let txid = it
                .chain
                .memo(&bob, SIGNATURE, &fields[..2 + usize::from(with_key)]);
            it.mine();
            txid
        };
        for wrong in [
            Signer::new(8).sign_sale(coin, PRICE, &bob.script()),
            key.sign_sale(coin, PRICE + 1, &bob.script()),
            key.sign_sale(coin, PRICE, &carol.script()),
        ] {
            publish(&mut it, &wrong);
            assert_eq!(it.sale(sale, "state signature"), json!(["unproven", null]));
        }
        let signature = key.sign_sale(coin, PRICE, &bob.script());
        let txid = publish(&mut it, &signature);
        let shown = json!({ "txid": txid, "signature": const_hex::encode(signature), "pubkey": const_hex::encode(public_key) });
        assert_eq!(it.sale(sale, "state signature"), json!(["open", shown]));
        assert_eq!(it.sales("state=open"), [sale]);

        it.buy(id, bob, PRICE);
        it.mine();
        assert_eq!(it.sale(sale, "state"), json!(["sold"]));
    }
}

#[test]
fn offers_signatures_and_pins_are_shown_whichever_comes_first() {
    let (mut it, [alice, bob, carol]) = (Scene::new(), people());
    let id = it.issue(bob, 10);
    let (sale, post) = (
        it.list(bob, id, PRICE),
        it.chain.memo(&bob, POST, &[b"for sale"]),
    );
    it.chain.hold(sale);
    let offer = it
        .chain
        .memo(&carol, OFFER, &[&wire(sale), &[3], &PRICE.to_be_bytes()]);
    let answer = it.chain.memo(
        &carol,
        SIGNATURE,
        &[
            &wire(offer),
            &Signer::new(1).sign_sale(it.chain.coin(id, 1), 1, &[]),
        ],
    );
    let pin = it
        .chain
        .tx(&alice)
        .output(
            0,
            &script::memo(PIN, &[&displayed(post), &displayed(id), &[0, 1]]),
        )
        .send();
    it.mine();
    it.chain.release(sale);
    it.mine();

    let found = it.host.json(&format!("/v1/sales/{sale}"));
    assert_eq!(txids(&found["offers"]["items"]), [offer]);
    assert_eq!(txids(&found["offers"]["items"][0]["signatures"]), [answer]);
    assert_eq!(txids(&found["pins"]), [pin]);
    let pins = all(&it.host, &format!("/v1/posts/{post}/pins?"));
    assert_eq!(
        pick(&pins[0], "txid post amount spent"),
        json!([pin, post, "10", false])
    );
    assert_eq!(pins[0]["token"]["id"], json!(id));
}

#[test]
fn only_a_rightful_listing_that_is_paid_in_full_counts_as_sold() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let (stranger, ids) = (Account::new(3), [(); 3].map(|()| it.issue(bob, 10)));
    let price = PRICE.to_be_bytes();
    let list_paying = |it: &mut Scene, author, id, payments: &[&[u8]]| {
        it.chain.memo(
            &author,
            SELL,
            &[&[&[1][..], &wire(id), &[0, 1]], payments].concat(),
        )
    };
    let copies = [
        it.list(stranger, ids[0], PRICE),
        list_paying(
            &mut it,
            Account::new(4),
            ids[0],
            &[&[5], &bob.key_hash(), &price],
        ),
    ];
    let twice = list_paying(&mut it, bob, ids[1], &[&[3], &price, &[3], &price]);
    let [real, partly] = [ids[0], ids[2]].map(|id| it.list(bob, id, PRICE));
    it.mine();
    it.buy(ids[0], bob, PRICE);
    it.buy(ids[1], bob, PRICE);
    let coin = it.chain.coin(ids[2], 1);
    let tx = it
        .chain
        .tx(&carol)
        .funded()
        .spend_as(coin, &bob)
        .output(0, &slp::send(FUNGIBLE, ids[2], &[1, 9]));
    tx.pay(&carol, DUST).pay(&bob, DUST).pay(&bob, PRICE).send();
    it.mine();
    let late = it.list(stranger, ids[0], PRICE);
    it.mine();

    assert_eq!(it.sales("state=sold"), [real]);
    for other in [copies[0], copies[1], twice, partly, late] {
        assert_ne!(it.sale(other, "spentBy"), json!([null]));
    }
}

#[test]
fn a_stranger_cannot_bring_a_withdrawn_sale_back() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let (id, stranger) = (it.issue(Account::signing(7), 10), Account::new(3));
    let coin = it.chain.coin(id, 1);
    let sign = |it: &mut Scene, author, sale, payee: Account| {
        let signature = Signer::new(7).sign_sale(coin, PRICE, &payee.script());
        it.chain
            .memo(&author, SIGNATURE, &[&wire(sale), &signature]);
        it.mine();
        sale
    };
    let [older, newer] = [bob, carol].map(|seller| {
        let sale = it.list(seller, id, PRICE);
        sign(&mut it, seller, sale, seller)
    });
    let fields: [&[u8]; _] = [
        &[1],
        &wire(id),
        &[0, 1],
        &[5],
        &bob.key_hash(),
        &PRICE.to_be_bytes(),
    ];
    let copy = it.chain.memo(&stranger, SELL, &fields);
    sign(&mut it, stranger, copy, bob);

    assert_eq!(
        it.sale(older, "state replacedBy"),
        json!(["withdrawn", newer])
    );
    assert_eq!(it.sale(copy, "state"), json!(["unproven"]));
    assert_eq!(it.sales("state=open"), [newer]);
}

#[test]
fn spam_neither_empties_the_first_page_nor_breaks_a_list() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let [id, spammed] = [(); 2].map(|()| it.issue(bob, 10));
    let open = it.list(bob, id, PRICE);
    it.mine();
    (0..200).for_each(|_| _ = it.list(carol, id, 1000));
    let last = (0..3000)
        .map(|_| it.list(bob, spammed, PRICE))
        .last()
        .unwrap();
    it.mine();
    let coin = it.chain.coin(spammed, 1);
    let tx = it
        .chain
        .tx(&carol)
        .funded()
        .spend_as(coin, &bob)
        .output(0, &slp::send(FUNGIBLE, spammed, &[10]));
    (0..2800)
        .fold(tx, |tx, _| tx.pay(&carol, DUST))
        .pay(&bob, PRICE)
        .send();
    it.mine();

    assert_eq!(
        txids(&it.host.json("/v1/sales?state=open")["items"]),
        [open]
    );
    assert_eq!(it.sales("state=sold"), [last]);
}

#[test]
fn a_hidden_token_is_not_for_sale() {
    let (mut it, [_, bob, _]) = (Scene::new(), people());
    let id = it.issue(bob, 10);
    let sale = it.list(bob, id, PRICE);
    it.mine();
    it.host.run(&["hide", "add", &id.to_string()]).text();
    assert_eq!(it.sales(""), []);
    assert_eq!(it.host.get(&format!("/v1/sales/{sale}")).status, 404);
}
