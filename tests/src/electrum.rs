//! A simulated Electrum server, which lists whatever it is told to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use bitcoin::consensus::encode::serialize_hex;
use bitcoin::hashes::{Hash, sha256};
use parking_lot::Mutex;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::{Block, Token};

/// On loopback, until the process ends.
pub struct SimElectrum {
    port: u16,
    fingerprint: Option<sha256::Hash>,
    state: Arc<Mutex<State>>,
}

struct State {
    blocks: Vec<Block>,
    is_down: bool,
    knows_tokens: bool,
    connections: Vec<TcpStream>,
}

impl SimElectrum {
    /// It knows these blocks from genesis on, and takes none of their outputs to be spent.
    pub fn tcp(blocks: &[Block]) -> Self {
        Self::start(blocks, None)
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
            is_down: false,
            knows_tokens: true,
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
    while stream.read_line(&mut line)? > 0 {
        let request: Value = serde_json::from_str(&std::mem::take(&mut line))?;
        let method = request["method"].as_str().unwrap_or_default();
        let reply = match answer(method, &request["params"], &state.lock()) {
            Some(result) => json!({ "id": request["id"], "result": result }),
            None => json!({ "id": request["id"], "error": { "code": 1, "message": "not found" } }),
        };
        let notification = json!({ "method": "blockchain.headers.subscribe", "params": [] });
        writeln!(stream.get_mut(), "{notification}\n{reply}")?;
    }
    Ok(())
}

fn answer(method: &str, params: &Value, state: &State) -> Option<Value> {
    let blocks = &state.blocks;
    let mut txs = (blocks.iter().zip(0..))
        .flat_map(|(it, height)| it.txs().iter().map(move |tx| (tx, height)));
    Some(match method {
        "server.version" => json!(["simulated", "1.5.3"]),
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
                    let (token, script) = Token::split(output.script_pubkey.as_bytes());
                    let mut hash = sha256::Hash::hash(script).to_byte_array();
                    hash.reverse();
                    if params[0] == const_hex::encode(hash)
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
