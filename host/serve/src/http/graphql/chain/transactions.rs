//! The fields of transactions, their inputs and their outputs.

use memo_decoder::{Address, Capability, Output};
use memo_graphql::{Error, Value, scalars};
use memo_index::{OutPoint, Spend};

use super::{Answer, Question, keys};

impl Question<'_, '_, '_> {
    pub fn of_tx(&self) -> Result<Value, Error> {
        let txid = keys::txid(self.key);
        let (parsed, place) = (
            || self.reader.transaction(txid)?.parsed(),
            || self.reader.place(txid),
        );
        let parts =
            |count: usize| Value::objects((0..count as u32).map(|it| keys::of_part(txid, it)));
        Ok(match self.name() {
            "hash" => keys::hash(&txid[..]),
            "raw" => Value::hex(&self.reader.transaction(txid)?.raw),
            "version" => Value::of(parsed()?.version.0),
            "locktime" => Value::of(parsed()?.lock_time.to_consensus_u32()),
            "inputs" => parts(parsed()?.input.len()),
            "outputs" => parts(parsed()?.output.len()),
            "blocks" => (place()?.height())
                .map_or(Value::Null, |it| Value::objects([keys::of_part(txid, it)])),
            "seen" => Value::of(scalars::date(self.reader.time_of(place()?)?)),
            "status" => self.status(place()?.height()),
            _ => return Err(self.unknown()),
        })
    }

    pub fn of_input(&mut self) -> Answer {
        let OutPoint { txid, vout: index } = keys::outpoint(self.key);
        let input = || {
            let inputs = &self.reader.transaction(txid)?.parsed()?.input;
            inputs
                .get(index as usize)
                .ok_or_else(|| self.missing("input"))
        };
        Ok(match self.name() {
            "script" => input().map(|it| Value::hex(it.script_sig.as_bytes())),
            "sequence" => input().map(|it| Value::of(it.sequence.0)),
            "prev_hash" => input().map(|it| keys::hash(&it.previous_output.txid[..])),
            "prev_index" => input().map(|it| Value::of(it.previous_output.vout)),
            "output" => match input() {
                Ok(_) => Ok((self.reader.follow_input(txid, index as usize)?)
                    .map_or(Value::Null, |it| {
                        Value::Object(keys::of_part(it.txid, it.vout))
                    })),
                Err(error) => Err(error),
            },
            _ => self.of_part(),
        })
    }

    pub fn of_output(&self) -> Result<Value, Error> {
        let outpoint = keys::outpoint(self.key);
        // The archive has these two of an output that a kept transaction spends.
        let paid = || match self.reader.spent_output(outpoint) {
            Some(it) => Ok(Output {
                satoshis: it.satoshis,
                script: &it.script,
                token: None,
            }),
            None => self.output(),
        };
        Ok(match self.name() {
            "amount" => Value::of(paid()?.satoshis),
            "script" => Value::hex(self.field()?.1),
            "lock" => match paid()? {
                // A wallet that knows no CashTokens would count it as its plain money.
                Output { token: Some(_), .. } if !self.asks_for_cash_token => Value::Null,
                Output { script, .. } => (Address::from_script(script, self.network))
                    .map_or(Value::Null, |_| Value::Object(script.into())),
            },
            "cash_token" => {
                (self.output()?.token).map_or(Value::Null, |_| Value::Object(self.key.into()))
            }
            "spends" => match (self.field()?, self.spends.get(&outpoint)) {
                (_, None | Some(Spend::Unknown)) => Value::Null,
                (_, Some(&Spend::By(txid, index))) => Value::objects([keys::of_part(txid, index)]),
                (_, Some(Spend::Failed(error))) => return Err(error.clone()),
            },
            _ => self.of_part()?,
        })
    }

    pub fn of_cash_token(&self) -> Result<Value, Error> {
        let token = || {
            self.output()?
                .token
                .ok_or_else(|| self.missing("token at output"))
        };
        Ok(match self.name() {
            "output" => Value::Object(self.key.into()),
            "category" => keys::hash(&token()?.category.to_wire()),
            "amount" => Value::of(token()?.amount),
            "nft" => Value::of(token()?.nft.is_some()),
            "capability" => Value::of(match token()?.nft.map(|it| it.capability) {
                None | Some(Capability::None) => "NONE",
                Some(Capability::Mutable) => "MUTABLE",
                Some(Capability::Minting) => "MINTING",
            }),
            "commitment" => (token()?
                .nft
                .map(|it| it.commitment)
                .filter(|it| !it.is_empty()))
            .map_or(Value::Null, Value::hex),
            _ => self.of_part()?,
        })
    }

    /// What inputs and outputs have in common.
    fn of_part(&self) -> Result<Value, Error> {
        let OutPoint { txid, vout: index } = keys::outpoint(self.key);
        Ok(match self.name() {
            "tx" => Value::Object(keys::of_tx(txid)),
            "hash" => keys::hash(&txid[..]),
            "index" => Value::of(index),
            _ => return Err(self.unknown()),
        })
    }

    /// The output's satoshis, and its script with any token prefix.
    fn field(&self) -> Result<(u64, &[u8]), Error> {
        let OutPoint { txid, vout } = keys::outpoint(self.key);
        let outputs = &self.reader.transaction(txid)?.parsed()?.output;
        let output = outputs
            .get(vout as usize)
            .ok_or_else(|| self.missing("output"))?;
        Ok((output.value.to_sat(), output.script_pubkey.as_bytes()))
    }

    fn output(&self) -> Result<Output<'_>, Error> {
        self.field()
            .map(|(satoshis, field)| Output::new(satoshis, field))
    }

    fn missing(&self, what: &str) -> Error {
        let OutPoint { txid, vout } = keys::outpoint(self.key);
        Error::new(
            "notFound",
            format!("transaction {txid} has no {what} {vout}"),
        )
    }
}
