//! JSON-RPC: single calls and batches, their statuses, and the table of methods.

mod blocks;
mod call;
mod json;
mod payments;
mod status;
mod transactions;
mod tx_json;

use serde_json::Value;

use self::call::{Call, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, RpcError};
use self::json::Json;
use super::http::Response;
use super::ledger::Ledger;
use super::{Fault, FaultRule};
use crate::Tx;

const WARMING_UP: i32 = -28;
const EXPIRED: i32 = -100;
const EXPIRY_MESSAGE: &str = "RPC is disabled. This version of Bitcoin Cash Node is old and may be \
    out of consensus with the network. It is recommended that you upgrade. To proceed without \
    upgrading, and re-enable the RPC interface, restart the node with the configuration option \
    expire=0.";

/// The calls of one HTTP request.
pub struct Envelope {
    is_batch: bool,
    members: Vec<Member>,
    labels: Vec<String>,
}

/// What calls leave to be done once the ledger can be changed.
#[derive(Default)]
pub struct Effects {
    pub sent: Vec<Tx>,
    pub scanned: Vec<Vec<u8>>,
}

struct Member {
    id: Value,
    call: Result<Call, RpcError>,
}

impl Envelope {
    pub fn parse(body: &[u8]) -> Self {
        let unreadable = |message| {
            vec![Member {
                id: Value::Null,
                call: Err(RpcError::new(PARSE_ERROR, message)),
            }]
        };
        let (is_batch, members) = match serde_json::from_slice(body) {
            Ok(Value::Array(members)) => (true, members.into_iter().map(Member::from).collect()),
            Ok(member @ Value::Object(_)) => (false, vec![Member::from(member)]),
            Ok(_) => (false, unreadable("Top-level object parse error")),
            Err(_) => (false, unreadable("Parse error")),
        };
        let label = |member: &Member| member.call.as_ref().map_or("invalid".into(), Call::label);
        Self {
            is_batch,
            labels: members.iter().map(label).collect(),
            members,
        }
    }

    /// The name under which each call is counted.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    pub fn answer(
        &self,
        ledger: &Ledger,
        rule: Option<&FaultRule>,
        effects: &mut Effects,
    ) -> Response {
        let mut json = Json::default();
        let mut answer = |json: &mut Json, index: usize| {
            let rule = rule.filter(|rule| rule.covers(&self.labels[index]));
            self.members[index].answer(ledger, rule.map(FaultRule::fault), effects, json)
        };
        let status = if self.is_batch {
            json.array(0..self.members.len(), |json, index| _ = answer(json, index));
            200
        } else {
            answer(&mut json, 0)
        };
        Response::new(status, "application/json", json.into_line())
    }
}

impl From<Value> for Member {
    fn from(mut request: Value) -> Self {
        let id = request.get_mut("id").map(Value::take).unwrap_or_default();
        Self {
            id,
            call: Call::parse(request),
        }
    }
}

impl Member {
    /// Writes the reply, and returns the HTTP status that it has outside a batch.
    fn answer(
        &self,
        ledger: &Ledger,
        fault: Option<&Fault>,
        effects: &mut Effects,
        json: &mut Json,
    ) -> u16 {
        let mut status = 200;
        json.object(|reply| {
            let outcome = reply.key("result").or_null(|result| {
                execute(
                    self.call.as_ref().map_err(RpcError::clone)?,
                    ledger,
                    fault,
                    effects,
                    result,
                )
            });
            match outcome {
                Ok(()) => reply.key("error").null(),
                Err(error) => {
                    status = match error.code {
                        INVALID_REQUEST => 400,
                        METHOD_NOT_FOUND => 404,
                        _ => 500,
                    };
                    reply.key("error").object(|json| {
                        json.key("code").literal(error.code);
                        json.key("message").literal(Value::from(error.message));
                    });
                }
            }
            reply.key("id").literal(&self.id);
        });
        status
    }
}

fn execute(
    call: &Call,
    ledger: &Ledger,
    fault: Option<&Fault>,
    effects: &mut Effects,
    json: &mut Json,
) -> Result<(), RpcError> {
    match fault {
        Some(Fault::WarmingUp) => {
            return Err(RpcError::new(WARMING_UP, &ledger.config.warmup_message));
        }
        Some(Fault::Expired) => return Err(RpcError::new(EXPIRED, EXPIRY_MESSAGE)),
        Some(Fault::RpcError { code, message }) => return Err(RpcError::new(*code, message)),
        _ => {}
    }
    match call.method.as_str() {
        "getbestblockhash" => json.text(ledger.chain.tip().block.hash()),
        "getblock" => blocks::block(ledger, call, fault, json)?,
        "getblockchaininfo" => status::blockchain_info(ledger, json),
        "getblockcount" => json.literal(ledger.chain.tip().height),
        "getblockhash" => blocks::hash(ledger, call, json)?,
        "getblockheader" => blocks::header(ledger, call, json)?,
        "getindexinfo" => status::index_info(ledger, json),
        "getmempoolentry" => transactions::mempool_entry(ledger, call, json)?,
        "getmempoolinfo" => status::mempool_info(ledger, json),
        "getrawmempool" => transactions::mempool(ledger, call, json)?,
        "getrawtransaction" => transactions::transaction(ledger, call, json)?,
        "gettxout" => transactions::unspent_output(ledger, call, json)?,
        "getzmqnotifications" => status::zmq_notifications(ledger, json),
        "scantxoutset" => effects.scanned.extend(payments::scan(ledger, call, json)?),
        "sendrawtransaction" => effects.sent.push(payments::send(ledger, call, json)?),
        _ => return Err(RpcError::new(METHOD_NOT_FOUND, "Method not found")),
    }
    Ok(())
}
