//! What each transaction does to tokens. Parents are applied before their children, so the coins
//! that it spends decide its validity, with no walk back.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::slp::{Fault, Holding, Kind, Message, Quantity, TokenType};
use memo_decoder::{KeyHash, Output, Text, Txid};

use super::coins::{COINS, Coin, Outpoint, Owner, Spend};
use crate::contract::Transaction;
use crate::index::search::fold;
use crate::store::{Batch, List, Position, Table};

/// Its texts stay in its genesis, so that this record is small.
pub const TOKENS: Table<Txid, Token> = Table::new(0x61, "token");
pub const TOKEN_LISTS: List<TokenList, Txid> = Table::new(0x62, "token list");
/// By owner and token. None is 0.
pub const BALANCES: Table<(Owner, Txid), u128> = Table::new(0x63, "token balance");
/// By token, balance and owner. It has only what is mined.
pub const HOLDERS: Table<(Txid, ([u8; 16], Owner)), ()> = Table::new(0x64, "token holder");
pub const HISTORY: List<Txid, Movement> = Table::new(0x65, "token transaction");
/// The well-formed messages that their inputs do not allow.
pub const FAULTS: Table<Txid, Fault> = Table::new(0x66, "invalid token message");
/// By transaction and token.
pub const BURNS: Table<(Txid, Txid), Burn> = Table::new(0x67, "token burn");

const OP_RETURN: u8 = 0x6a;
/// A longer one is filed under this much of it.
const TICKER_BYTES: usize = 220;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Token {
    pub token_type: TokenType,
    /// An NFT's.
    pub group: Option<Txid>,
    pub minted: u128,
    pub burned: u128,
    pub baton: Option<Outpoint>,
    pub holders: u32,
    pub transactions: u32,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum TokenList {
    All,
    Group(Txid),
    /// The hash160 of the folded ticker.
    Ticker([u8; 20]),
}

/// What one transaction did to one token.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Movement {
    pub txid: Txid,
    /// Unix milliseconds.
    pub seen: u64,
    pub kind: MovementKind,
    /// The owner of the first coin of the token that it spends.
    pub from: Option<Owner>,
    pub minted: u64,
    pub burned: u128,
}

#[derive(Clone, Copy, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum MovementKind {
    Genesis,
    Mint,
    Send,
    /// It has no valid message for this token.
    #[default]
    Burn,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Burn {
    pub amount: u128,
    pub baton: bool,
}

/// Gathers a [`Movement`].
#[derive(Default)]
struct Change {
    kind: MovementKind,
    from: Option<Owner>,
    minted: u64,
    /// What each owner has spent, and got.
    owners: BTreeMap<Owner, (u128, u128)>,
    had_baton: bool,
    baton: Option<Outpoint>,
}

impl TokenList {
    pub fn ticker(Text(ticker): Text) -> Self {
        let folded = fold(Text(&ticker[..ticker.len().min(TICKER_BYTES)]));
        Self::Ticker(KeyHash::of(folded.trim().as_bytes()).0)
    }
}

pub(super) fn apply(batch: &mut Batch, transaction: &Transaction) {
    let Ok(parsed) = memo_decoder::Transaction::parse(&transaction.raw) else {
        return;
    };
    let (txid, position) = (transaction.id(), transaction.position(0));
    let mut changes = BTreeMap::<Txid, Change>::new();
    let inputs = Vec::from_iter(parsed.inputs().map(|input| {
        let outpoint = (input.txid(), input.vout.try_into().ok()?);
        let coin = spend(batch, outpoint, Spend { txid, position })?;
        changes.entry(coin.holding.token).or_default().take(&coin);
        Some(coin.holding)
    }));

    let first = parsed.outputs().next();
    if let Some(message) = first.and_then(|it| Message::parse(it.script).ok()) {
        match message.validate(&inputs) {
            Err(fault) => batch.put(&FAULTS, &txid, &fault),
            Ok(()) if admit(batch, &message, (txid, position), &inputs) => {
                let change = changes.entry(message.token(txid)).or_default();
                deliver(batch, &message, (txid, parsed.outputs()), change);
            }
            Ok(()) => {}
        }
    }
    for (token, change) in changes {
        settle(batch, transaction, token, change);
    }
}

/// A pending transaction may name a coin that a newer block has spent.
fn spend(batch: &mut Batch, outpoint: Outpoint, by: Spend) -> Option<Coin> {
    let coin = batch
        .get(&COINS, &outpoint)
        .filter(|it| it.spent.is_none())?;
    batch.put(
        &COINS,
        &outpoint,
        &Coin {
            spent: Some(by),
            ..coin
        },
    );
    Some(coin)
}

/// Records a genesis. Returns whether the token exists: a send of nothing is valid for any id.
fn admit(
    batch: &mut Batch,
    message: &Message,
    (txid, position): (Txid, Position),
    inputs: &[Option<Holding>],
) -> bool {
    let token_type = message.token_type;
    let Kind::Genesis(genesis) = &message.kind else {
        let token = || batch.get(&TOKENS, &message.token(txid));
        return message.total() > 0 || token().is_some_and(|it| it.token_type == token_type);
    };
    let parent = inputs.first().copied().flatten();
    let group = parent
        .filter(|_| token_type == TokenType::Nft)
        .map(|it| it.token);
    let token = Token {
        token_type,
        group,
        minted: 0,
        burned: 0,
        baton: None,
        holders: 0,
        transactions: 0,
    };
    batch.put(&TOKENS, &txid, &token);
    let lists = [TokenList::All, TokenList::ticker(genesis.ticker)];
    for list in lists.into_iter().chain(group.map(TokenList::Group)) {
        batch.put(&TOKEN_LISTS, &(list, position), &txid);
    }
    true
}

/// Makes the coins of a valid message.
fn deliver<'a>(
    batch: &mut Batch,
    message: &Message,
    (txid, outputs): (Txid, impl Iterator<Item = Output<'a>>),
    change: &mut Change,
) {
    (change.kind, change.minted) = match &message.kind {
        Kind::Genesis(genesis) => (MovementKind::Genesis, genesis.amount),
        Kind::Mint { amount, .. } => (MovementKind::Mint, *amount),
        Kind::Send { .. } => (MovementKind::Send, 0),
    };
    let mut outputs = (0..=u8::MAX).zip(outputs);
    for (wanted, quantity) in message.outputs() {
        let output = outputs.find(|&(vout, _)| u32::from(vout) == wanted);
        // What goes to an output that is missing, or can never be spent, is burned.
        let Some((vout, output)) = output.filter(|(_, it)| it.script.first() != Some(&OP_RETURN))
        else {
            continue;
        };
        let holding = Holding {
            token: message.token(txid),
            token_type: message.token_type,
            quantity,
        };
        let (owner, satoshis) = (Owner::of(output.script), output.satoshis);
        batch.put(
            &COINS,
            &(txid, vout),
            &Coin {
                holding,
                owner,
                satoshis,
                spent: None,
            },
        );
        match quantity {
            Quantity::Amount(amount) => {
                change.owners.entry(owner).or_default().1 += u128::from(amount)
            }
            Quantity::Baton => change.baton = Some((txid, vout)),
        }
    }
}

impl Change {
    fn take(&mut self, coin: &Coin) {
        self.from.get_or_insert(coin.owner);
        match coin.holding.quantity {
            Quantity::Amount(amount) => {
                self.owners.entry(coin.owner).or_default().0 += u128::from(amount)
            }
            Quantity::Baton => self.had_baton = true,
        }
    }
}

fn settle(batch: &mut Batch, transaction: &Transaction, id: Txid, change: Change) {
    let Change {
        kind,
        from,
        minted,
        owners,
        had_baton,
        baton,
    } = change;
    let mut token = batch
        .get(&TOKENS, &id)
        .expect("a coin's token has a genesis");
    let (spent, got) = (owners.values()).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let burned = spent + u128::from(minted) - got;

    for (owner, (spent, got)) in owners.into_iter().filter(|(_, it)| it.0 != it.1) {
        let before = batch.get(&BALANCES, &(owner, id)).unwrap_or(0);
        let after = before + got - spent;
        token.holders = token.holders + u32::from(after > 0) - u32::from(before > 0);
        match after {
            0 => batch.delete(&BALANCES, &(owner, id)),
            _ => batch.put(&BALANCES, &(owner, id), &after),
        }
        let ranked = |balance: u128| {
            (balance > 0 && !transaction.pending).then(|| (id, (balance.to_be_bytes(), owner)))
        };
        ranked(before).inspect(|key| batch.delete(&HOLDERS, key));
        ranked(after).inspect(|key| batch.put(&HOLDERS, key, &()));
    }

    token.minted += u128::from(minted);
    token.burned += burned;
    token.transactions = token.transactions.saturating_add(1);
    token.baton = baton.or(token.baton.filter(|_| !had_baton));
    batch.put(&TOKENS, &id, &token);

    let (txid, seen) = (transaction.id(), transaction.seen);
    let movement = Movement {
        txid,
        seen,
        kind,
        from,
        minted,
        burned,
    };
    batch.put(&HISTORY, &(id, transaction.position(0)), &movement);
    let burn = Burn {
        amount: burned,
        baton: had_baton && baton.is_none(),
    };
    if burn.amount > 0 || burn.baton {
        batch.put(&BURNS, &(txid, id), &burn);
    }
}
