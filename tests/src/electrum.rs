//! A simulated Electrum server. It lists the coins of the blocks that it is given, and passes
//! questions about transactions on to a node if it has one, as real servers do.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use bitcoin::consensus::encode::serialize_hex;
use bitcoin::hashes::{Hash, sha256};
use parking_lot::Mutex;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::histories::{Histories, script_hash};
use crate::host::{PATIENCE, RETRY_INTERVAL};
use crate::{Block, OutPoint, SimNode, Token};

const HISTORY: &str = "blockchain.scripthash.get_history";
const SUBSCRIBE: &str = "blockchain.scripthash.subscribe";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElectrumFault {
    /// It gives each transaction with its last byte changed.
    Lies,
    /// It has no transaction.
    Withholds,
    /// It refuses a batch of more than so many.
    BatchLimit(usize),
    /// It says that the client asks too much.
    Overloaded,
    /// It refuses every call about transactions with these words.
    Answers(&'static str),
    /// It sends a space now and then, in place of a reply.
    Trickles,
}

/// On loopback, until the process ends.
pub struct SimElectrum {
    port: u16,
    fingerprint: Option<sha256::Hash>,
    state: Arc<Mutex<State>>,
}

struct State {
    blocks: Vec<Block>,
    /// Empty until it is told to catch up.
    histories: Histories,
    refused_history: Option<String>,
    history_calls: usize,
    requests: usize,
    is_down: bool,
    knows_tokens: bool,
    /// A node's URL, and the header that logs in to it.
    node: Option<(ureq::Agent, String, String)>,
    fault: Option<ElectrumFault>,
    batches: Vec<usize>,
    connections: Vec<TcpStream>,
}

impl SimElectrum {
    /// It knows these blocks from genesis on, and takes none of their outputs to be spent.
    pub fn tcp(blocks: &[Block]) -> Self {
        Self::start(blocks, None)
    }

    /// Its coins stay those of the node's present chain.
    pub fn of(node: &SimNode) -> Self {
        let (config, blocks) = (node.config(), node.blocks());
        Self::tcp(&blocks).asking(node.port(), &format!("{}:{}", config.user, config.password))
    }

    /// With the node at this RPC port. `credentials` are `user:password`.
    #[must_use]
    pub fn asking(self, port: u16, credentials: &str) -> Self {
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        let login = format!("Basic {}", BASE64_STANDARD.encode(credentials));
        self.state.lock().node = Some((agent, format!("http://127.0.0.1:{port}/"), login));
        self
    }

    /// Takes the node's present blocks and mempool, with their histories and spends.
    pub fn catch_up(&self, node: &SimNode) {
        let state = &mut *self.state.lock();
        state.blocks = node.blocks();
        state.histories = Histories::of(&state.blocks, &node.mempool_transactions());
    }

    /// As real servers refuse a very long one.
    pub fn refuse_history_of(&self, script: &[u8]) {
        self.state.lock().refused_history = Some(script_hash(script));
    }

    pub fn wait_for_history_calls(&self, count: usize) {
        let deadline = Instant::now() + PATIENCE;
        while self.state.lock().history_calls < count {
            assert!(
                Instant::now() < deadline,
                "the histories were not asked for"
            );
            thread::sleep(RETRY_INTERVAL);
        }
    }

    /// A batch counts once.
    pub fn requests(&self) -> usize {
        self.state.lock().requests
    }

    pub fn set_fault(&self, fault: Option<ElectrumFault>) {
        self.state.lock().fault = fault;
    }

    /// The size of each request for transactions.
    pub fn batches(&self) -> Vec<usize> {
        self.state.lock().batches.clone()
    }

    /// With a self-signed certificate.
    pub fn tls(blocks: &[Block]) -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost".into()]).expect("a certificate");
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        #[expect(deprecated, reason = "only one provider is compiled in")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = config
            .with_single_cert(vec![made.cert.der().clone()], key)
            .expect("its own key");
        Self {
            fingerprint: Some(sha256::Hash::hash(made.cert.der())),
            ..Self::start(blocks, Some(Arc::new(config)))
        }
    }

    fn start(blocks: &[Block], tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let state = Arc::new(Mutex::new(State {
            blocks: blocks.into(),
            histories: Histories::default(),
            refused_history: None,
            history_calls: 0,
            requests: 0,
            is_down: false,
            knows_tokens: true,
            node: None,
            fault: None,
            batches: Vec::new(),
            connections: Vec::new(),
        }));
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            fingerprint: None,
            state: state.clone(),
        };
        thread::spawn(move || {
            for socket in listener
                .incoming()
                .flatten()
                .filter(|_| !state.lock().is_down)
            {
                let _ = socket.set_nodelay(true);
                state.lock().connections.extend(socket.try_clone());
                let (state, tls) = (state.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(it) => serve(
                        StreamOwned::new(ServerConnection::new(it).unwrap(), socket),
                        &state,
                    ),
                    None => serve(socket, &state),
                });
            }
        });
        server
    }

    /// As ElectrumX, which agrees to protocol 1.5 and refuses the parameter for tokens.
    pub fn without_tokens(self) -> Self {
        self.state.lock().knows_tokens = false;
        self
    }

    /// As `ELECTRUM` takes it.
    pub fn url(&self) -> String {
        match self.fingerprint {
            Some(pin) => format!("ssl://127.0.0.1:{}?sha256={pin}", self.port),
            None => format!("tcp://127.0.0.1:{}", self.port),
        }
    }

    /// Closes its connections, and while it is down also each new one.
    pub fn set_down(&self, is_down: bool) {
        let mut state = self.state.lock();
        state.is_down = is_down;
        (state.connections.drain(..)).for_each(|it| _ = it.shutdown(std::net::Shutdown::Both));
    }
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) -> io::Result<()> {
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    let mut subscribed = HashMap::new();
    while stream.read_line(&mut line)? > 0 {
        let request: Value = serde_json::from_str(&std::mem::take(&mut line))?;
        let reply = match &request {
            Value::Array(calls) => answer_batch(calls, &mut state.lock()),
            call => answer_batch(std::slice::from_ref(call), &mut state.lock())[0].take(),
        };
        while state.lock().fault == Some(ElectrumFault::Trickles)
            && request["method"] != "server.version"
        {
            stream.get_mut().write_all(b" ")?;
            thread::sleep(Duration::from_millis(200));
        }
        let mut notification =
            json!({ "method": "blockchain.headers.subscribe", "params": [] }).to_string();
        for hash in changed(&request, &mut subscribed, &state.lock().histories) {
            notification += &format!(
                "\n{}",
                json!({ "method": SUBSCRIBE, "params": [hash, "changed"] })
            );
        }
        stream
            .get_mut()
            .write_all(format!("{notification}\n{reply}\n").as_bytes())?;
    }
    Ok(())
}

/// Notes the request's subscriptions, and returns the script hashes whose histories have changed.
fn changed(
    request: &Value,
    subscribed: &mut HashMap<String, Vec<(bitcoin::Txid, u32)>>,
    histories: &Histories,
) -> Vec<String> {
    let calls = request
        .as_array()
        .map_or(std::slice::from_ref(request), |it| it);
    for hash in calls
        .iter()
        .filter(|it| it["method"] == SUBSCRIBE)
        .filter_map(|it| it["params"][0].as_str())
    {
        subscribed.insert(hash.into(), histories.of_script(hash).into());
    }
    let changed = subscribed
        .iter_mut()
        .filter(|(hash, known)| *known != histories.of_script(hash));
    Vec::from_iter(changed.map(|(hash, known)| {
        *known = histories.of_script(hash).into();
        hash.clone()
    }))
}

fn answer_batch(calls: &[Value], state: &mut State) -> Value {
    let method = calls[0]["method"].as_str().unwrap_or_default();
    let refusal = |id: &Value, code: i32, message: &str| json!({ "id": id, "error": { "code": code, "message": message } });
    let forwarded = match method {
        "blockchain.transaction.get" => Some("getrawtransaction"),
        "blockchain.transaction.broadcast" => Some("sendrawtransaction"),
        _ => None,
    };
    state.requests += 1;
    state.history_calls += usize::from(method == HISTORY) * calls.len();
    state.batches.extend(forwarded.map(|_| calls.len()));
    let mut replies = match (
        state.fault.filter(|_| forwarded.is_some()),
        forwarded.zip(state.node.as_ref()),
    ) {
        (Some(ElectrumFault::BatchLimit(most)), _) if calls.len() > most => {
            return refusal(&Value::Null, 4, "Batch limit exceeded");
        }
        (Some(ElectrumFault::Withholds), _) => calls
            .iter()
            .map(|it| refusal(&it["id"], 2, "not found"))
            .collect(),
        (Some(ElectrumFault::Answers(words)), _) => calls
            .iter()
            .map(|it| refusal(&it["id"], 2, words))
            .collect(),
        (Some(ElectrumFault::Overloaded), _) => calls
            .iter()
            .map(|it| refusal(&it["id"], -101, "excessive resource usage"))
            .collect(),
        (_, Some((method, (agent, url, login)))) => {
            let calls = calls
                .iter()
                .map(|it| json!({ "id": it["id"], "method": method, "params": it["params"] }));
            let reply = agent
                .post(url)
                .header("authorization", login)
                .send(Value::from_iter(calls).to_string());
            reply
                .ok()
                .and_then(|it| {
                    serde_json::from_reader(BufReader::new(it.into_body().into_reader())).ok()
                })
                .unwrap_or_default()
        }
        _ => Vec::from_iter(
            calls
                .iter()
                .map(|it| match answer(method, &it["params"], state) {
                    Some(result) => json!({ "id": it["id"], "result": result }),
                    None => refusal(&it["id"], 1, "not found"),
                }),
        ),
    };
    for reply in &mut replies {
        if let (Some(ElectrumFault::Lies), Some(_), Value::String(hex)) =
            (state.fault, forwarded, &mut reply["result"])
        {
            hex.replace_range(hex.len() - 2.., "ff");
        }
    }
    // A batch may be answered in any order.
    replies.into_iter().rev().collect()
}

fn answer(method: &str, params: &Value, state: &State) -> Option<Value> {
    let blocks = &state.blocks;
    let mut txs = (blocks.iter().zip(0..))
        .flat_map(|(it, height)| it.txs().iter().map(move |tx| (tx, height)));
    Some(match method {
        "server.version" => json!(["simulated", "1.5.3"]),
        "server.ping" | SUBSCRIBE => Value::Null,
        HISTORY if params[0].as_str() != state.refused_history.as_deref() => {
            let entries = state.histories.of_script(params[0].as_str()?).iter();
            entries
                .map(|(txid, height)| json!({ "tx_hash": txid, "height": height }))
                .collect()
        }
        "blockchain.relayfee" => 0.00001.into(),
        "blockchain.block.header" => {
            serialize_hex(blocks.get(params[0].as_u64()? as usize)?.header()).into()
        }
        "blockchain.transaction.get" => txs
            .find(|(tx, _)| json!(tx.txid()) == params[0])?
            .0
            .hex()
            .into(),
        "blockchain.scripthash.listunspent" if state.knows_tokens || params[1].is_null() => {
            let mut unspent = Vec::new();
            for (tx, height) in txs {
                for (vout, output) in (0..).zip(tx.decode().output) {
                    let (token, _) = Token::split(output.script_pubkey.as_bytes());
                    if params[0] == script_hash(output.script_pubkey.as_bytes())
                        && !state
                            .histories
                            .spent
                            .contains(&OutPoint::new(tx.txid(), vout))
                        && (token.is_none() || params[1] == "include_tokens")
                    {
                        let token = token.map(|it| json!({ "category": it.category, "amount": it.amount.to_string() }));
                        unspent.push(json!({
                            "tx_hash": tx.txid(), "tx_pos": vout, "height": height,
                            "value": output.value.to_sat(), "token_data": token,
                        }));
                    }
                }
            }
            unspent.into()
        }
        _ => return None,
    })
}
