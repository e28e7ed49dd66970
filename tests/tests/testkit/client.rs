//! Plain HTTP and ZMQ clients for the simulated node.

use base64::prelude::{BASE64_STANDARD, Engine};
use memo_testkit::{SimNode, Topic};
use serde_json::{Value, json};
use ureq::http::{Request, Response};

pub type Reply = Response<Vec<u8>>;

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None)
        .build()
        .into()
}

pub fn authorization(user: &str, password: &str) -> String {
    format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{user}:{password}"))
    )
}

pub fn send(agent: &ureq::Agent, request: Request<String>) -> Result<Reply, ureq::Error> {
    let (head, mut body) = agent.run(request)?.into_parts();
    Ok(Response::from_parts(head, body.read_to_vec()?))
}

pub fn post(node: &SimNode, body: &Value) -> Request<String> {
    let config = node.config();
    Request::post(node.url())
        .header(
            "Authorization",
            authorization(&config.user, &config.password),
        )
        .body(body.to_string())
        .unwrap()
}

pub fn request(method: &str, params: Value) -> Value {
    json!({"id": 1, "method": method, "params": params})
}

pub fn json_of(reply: &Reply) -> Value {
    serde_json::from_slice(reply.body()).unwrap()
}

/// The result, or the error's code and message.
pub fn call(node: &SimNode, method: &str, params: Value) -> Result<Value, (i64, String)> {
    let mut reply = json_of(&send(&agent(), post(node, &request(method, params))).unwrap());
    match reply["error"].take() {
        Value::Null => Ok(reply["result"].take()),
        error => Err((
            error["code"].as_i64().unwrap(),
            error["message"].as_str().unwrap().into(),
        )),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub topic: String,
    pub body: String,
    pub seq: u32,
}

pub struct Subscriber(zmq::Socket);

impl Subscriber {
    pub fn connect(node: &SimNode) -> Self {
        let socket = zmq::Context::new().socket(zmq::SUB).unwrap();
        socket.set_rcvtimeo(60_000).unwrap();
        socket.set_linger(0).unwrap();
        socket.set_subscribe(b"").unwrap();
        socket
            .connect(&format!("tcp://127.0.0.1:{}", node.zmq_port().unwrap()))
            .unwrap();
        node.wait_for_subscriber(Topic::RawTx);
        Self(socket)
    }

    /// After a reconnection, libzmq subscribes again only once the socket is polled.
    pub fn resubscribe(&self, node: &SimNode) {
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| node.wait_for_subscriber(Topic::RawTx));
            while !waiting.is_finished() {
                self.0.poll(zmq::POLLIN, 5).unwrap();
            }
        });
    }

    /// All that was published since the last call. A marker shows where that ends.
    pub fn drain(&self, node: &SimNode) -> Vec<Message> {
        node.send_zmq_frames(&[b"marker"]);
        let mut messages = Vec::new();
        loop {
            match &self.0.recv_multipart(0).unwrap()[..] {
                [marker] if marker == b"marker" => return messages,
                [topic, body, seq] => messages.push(Message {
                    topic: String::from_utf8(topic.clone()).unwrap(),
                    body: const_hex::encode(body),
                    seq: u32::from_le_bytes(seq[..].try_into().unwrap()),
                }),
                frames => panic!("unexpected frames {frames:?}"),
            }
        }
    }
}
