//! A client of GraphQL's WebSocket.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use crate::Host;
use crate::host::PATIENCE;

pub struct GraphSocket {
    socket: WebSocket<TcpStream>,
    is_older: bool,
    operations: u32,
}

impl GraphSocket {
    /// It has sent nothing yet.
    pub fn open(host: &Host, protocol: Option<&str>) -> Self {
        let stream = TcpStream::connect(host.address()).expect("the host listens");
        stream.set_read_timeout(Some(PATIENCE)).expect("a timeout");
        let request = ClientRequestBuilder::new(
            format!("ws://{}/graphql", host.address())
                .parse()
                .expect("a URL"),
        );
        let request = protocol
            .into_iter()
            .fold(request, ClientRequestBuilder::with_sub_protocol);
        Self {
            socket: tungstenite::client(request, stream).expect("an upgrade").0,
            is_older: protocol != Some("graphql-transport-ws"),
            operations: 0,
        }
    }

    /// With no protocol named, as Memo's desktop app connects.
    pub fn older(host: &Host) -> Self {
        Self::open(host, None).acknowledged()
    }

    pub fn newer(host: &Host) -> Self {
        Self::open(host, Some("graphql-transport-ws")).acknowledged()
    }

    fn acknowledged(mut self) -> Self {
        self.send(&json!({ "type": "connection_init" }));
        assert_eq!(self.next()["type"], "connection_ack");
        self
    }

    pub fn send(&mut self, message: &Value) {
        self.socket
            .send(Message::text(message.to_string()))
            .expect("an open socket");
    }

    /// Returns the operation's id.
    pub fn subscribe(&mut self, query: &str) -> String {
        self.operations += 1;
        let (id, kind) = (
            self.operations.to_string(),
            if self.is_older { "start" } else { "subscribe" },
        );
        self.send(&json!({ "id": id, "type": kind, "payload": { "query": query } }));
        id
    }

    /// A message, or the code and reason with which the host has closed.
    #[track_caller]
    pub fn next_frame(&mut self) -> Result<Value, (u16, String)> {
        loop {
            match self.socket.read().expect("a message") {
                Message::Text(text) => return Ok(serde_json::from_str(&text).expect("JSON")),
                Message::Close(Some(frame)) => {
                    return Err((frame.code.into(), frame.reason.to_string()));
                }
                _ => {}
            }
        }
    }

    /// The next message but `ka`. It fails if too many of those come first.
    #[track_caller]
    #[expect(clippy::should_implement_trait, reason = "it has no end")]
    pub fn next(&mut self) -> Value {
        for _ in 0..=PATIENCE.as_secs() / 10 {
            let message = self.next_frame().expect("an open socket");
            if message["type"] != "ka" {
                return message;
            }
        }
        panic!("no message has come");
    }

    #[track_caller]
    pub fn next_payload(&mut self) -> Value {
        let mut message = self.next();
        assert_eq!(
            message["type"],
            if self.is_older { "data" } else { "next" },
            "{message}"
        );
        message["payload"].take()
    }

    /// Of a message that must have no errors.
    #[track_caller]
    pub fn next_data(&mut self) -> Value {
        let mut payload = self.next_payload();
        assert_eq!(payload["errors"], Value::Null);
        payload["data"].take()
    }

    #[track_caller]
    pub fn closing_code(&mut self) -> u16 {
        loop {
            if let Err((code, _)) = self.next_frame() {
                return code;
            }
        }
    }
}
