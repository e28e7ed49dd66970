//! The fields of blocks.

use memo_graphql::{Error, Value, scalars};
use memo_index::consensus;

use super::{Answer, Question, keys};

/// Without a `limit`, and with any.
const PAGE_SIZE: (usize, usize) = (25, 1000);

impl Question<'_, '_, '_> {
    /// The fields of `Query` that give blocks.
    pub fn find_blocks(&mut self) -> Answer {
        let (call, tip) = (self.call, self.reader.tip_height());
        let block = |height: Option<u32>| {
            height.map_or(Value::Null, |it| Value::Object(keys::of_block(it)))
        };
        let height = |argument| keys::integer(call, argument).and_then(|it| u32::try_from(it).ok());
        Ok(match self.name() {
            "block" => match keys::texts(call, "hash").find_map(|it| it.parse().ok()) {
                Some(hash) => self.reader.height_of(hash, self.meter)?.map(block),
                None => Ok(Value::Null),
            },
            "block_by_height" => Ok(block(height("height").filter(|&it| Some(it) <= tip))),
            "block_newest" => Ok(block(tip)),
            "blocks" => {
                let (start, end) = (
                    height("start").filter(|&it| it > 0),
                    tip.map_or(0, |it| it + 1),
                );
                let limit = keys::limit(call, PAGE_SIZE);
                let heights: Vec<_> =
                    match call.arguments.get("newest").is_some_and(|it| *it == true) {
                        true => (0..start.unwrap_or(end).min(end))
                            .rev()
                            .take(limit)
                            .collect(),
                        false => (start.unwrap_or(0)..end).take(limit).collect(),
                    };
                Ok(Value::objects(heights.into_iter().map(keys::of_block)))
            }
            _ => Err(self.unknown()),
        })
    }

    pub fn of_block(&mut self) -> Answer {
        let height = keys::number(self.key);
        let (header, content) = (
            || self.reader.header(height),
            || self.reader.content(height),
        );
        Ok(match self.name() {
            "height" => Ok(Value::of(height)),
            "status" => Ok(self.status(Some(height))),
            "hash" => header().map(|it| keys::hash(&it.block_hash()[..])),
            "raw" => header().map(|it| Value::hex(&consensus::serialize(it))),
            "timestamp" => header().map(|it| Value::of(scalars::date(u64::from(it.time) * 1000))),
            "size" => content().map(|it| Value::of(it.bytes)),
            "tx_count" => content().map(|it| Value::of(it.txids.len())),
            "txs" => {
                let start = keys::integer(self.call, "start").unwrap_or(0) as usize;
                let txids =
                    self.reader
                        .list_block(height, start, keys::limit(self.call, PAGE_SIZE))?;
                txids.map(|txids| {
                    Value::objects(txids.into_iter().map(|it| keys::of_part(it, height)))
                })
            }
            _ => Err(self.unknown()),
        })
    }

    pub fn of_tx_block(&self) -> Result<Value, Error> {
        let (txid, height) = (keys::txid(self.key), keys::number(self.key));
        Ok(match self.name() {
            "tx_hash" => keys::hash(&txid[..]),
            "tx" => Value::Object(keys::of_tx(txid)),
            "block_hash" => keys::hash(&self.reader.header(height)?.block_hash()[..]),
            "block" => Value::Object(keys::of_block(height)),
            "index" => self
                .reader
                .content(height)?
                .position(txid)
                .map_or(Value::Null, Value::of),
            _ => return Err(self.unknown()),
        })
    }
}
