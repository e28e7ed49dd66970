//! A client of `/v1/events`, and a model of one that keeps only what the stream tells it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use bitcoin::{BlockHash, Txid};
use serde_json::Value;
use ureq::http::HeaderMap;
use ureq::{Agent, BodyReader};

use crate::Host;

/// Ends a test that would hang. It is no measure of speed.
const PATIENCE: Duration = Duration::from_secs(120);

/// One connection. It reads only when asked to, and closes when dropped.
pub struct EventStream {
    pub headers: HeaderMap,
    /// What a browser would send on reconnecting.
    pub last_id: Option<String>,
    body: BufReader<BodyReader<'static>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: String,
    /// The latest id of the stream, as in a browser.
    pub id: Option<String>,
    pub data: Value,
}

/// Follows the rules of `docs/live.md`, and panics if the stream shows an action twice.
#[derive(Default)]
pub struct Timeline {
    /// The latest event of each action that stands, by txid and output.
    pub actions: BTreeMap<(Txid, u64), Event>,
    pub resets: usize,
    query: String,
    last_id: Option<String>,
    stream: Option<EventStream>,
}

impl EventStream {
    /// `query` is the filters, without a `?`. All that happens after this returns is heard.
    #[track_caller]
    pub fn open(host: &Host, query: &str) -> Self {
        Self::resume(host, query, None)
    }

    #[track_caller]
    pub fn resume(host: &Host, query: &str, last_id: Option<&str>) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(PATIENCE));
        let mut request = Agent::from(config.build())
            .get(format!("{}/v1/events?{query}", host.url()))
            .header("accept-encoding", "gzip");
        if let Some(id) = last_id {
            request = request.header("last-event-id", id);
        }
        let (head, mut body) = request.call().expect("the host answers").into_parts();
        assert_eq!(head.status, 200, "{query}: {:?}", body.read_to_string());
        Self {
            headers: head.headers,
            last_id: last_id.map(String::from),
            body: BufReader::new(body.into_reader()),
        }
    }

    /// The lines up to the next empty one, or `None` once the connection has ended.
    pub fn paragraph(&mut self) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        loop {
            let mut line = String::new();
            self.body.read_line(&mut line).ok()?;
            match line.strip_suffix('\n')? {
                "" => break,
                line => lines.push(line.to_owned()),
            }
        }
        self.last_id = field(&lines, "id").or(self.last_id.take());
        Some(lines)
    }

    /// The events up to and with the first that `is_last`.
    #[track_caller]
    pub fn until(&mut self, mut is_last: impl FnMut(&Event) -> bool) -> Vec<Event> {
        let mut events = Vec::new();
        while !events.last().is_some_and(&mut is_last) {
            match self.next() {
                Some(event) => events.push(event),
                None => panic!("the stream ended after {events:#?}"),
            }
        }
        events
    }

    #[track_caller]
    pub fn until_action(&mut self, name: &str, txid: Txid) -> Vec<Event> {
        self.until(|event| event.name == name && event.txid() == Some(txid))
    }

    #[track_caller]
    pub fn until_block(&mut self, hash: BlockHash) -> Vec<Event> {
        self.until(|event| event.is_block(hash))
    }
}

impl Iterator for EventStream {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        loop {
            let lines = self.paragraph()?;
            if let Some(data) = field(&lines, "data") {
                return Some(Event {
                    name: field(&lines, "event").expect("every event has a name"),
                    id: self.last_id.clone(),
                    data: serde_json::from_str(&data).expect("an event's data is JSON"),
                });
            }
        }
    }
}

impl Event {
    /// `None` for `block`, `plugin` and `reset`.
    pub fn txid(&self) -> Option<Txid> {
        Some(self.data["txid"].as_str()?.parse().expect("a txid"))
    }

    pub fn is_block(&self, hash: BlockHash) -> bool {
        self.name == "block" && self.data["hash"] == hash.to_string()
    }
}

impl Timeline {
    /// Not connected yet. With an id, it is told all that came after it.
    pub fn new(query: &str, last_id: Option<String>) -> Self {
        Self {
            query: query.into(),
            last_id,
            ..Self::default()
        }
    }

    /// Drops any earlier connection with what it has not read, and resumes.
    #[track_caller]
    pub fn connect(&mut self, host: &Host) {
        if let Some(stream) = self.stream.take() {
            self.last_id = stream.last_id;
        }
        self.actions.retain(|_, event| event.name != "pending");
        let id = self.last_id.as_deref();
        self.stream = Some(EventStream::resume(host, &self.query, id));
    }

    /// Folds events up to and with the first that `is_last`, and returns them.
    #[track_caller]
    pub fn read_until(&mut self, is_last: impl FnMut(&Event) -> bool) -> Vec<Event> {
        let stream = self.stream.as_mut().expect("it is not connected");
        let events = stream.until(is_last);
        events.iter().for_each(|event| self.fold(event));
        events
    }

    /// The height of each transaction that has an action standing; `None` while pending.
    pub fn heights(&self) -> BTreeMap<Txid, Option<u64>> {
        (self.actions.iter())
            .map(|(&(txid, _), event)| (txid, event.data["height"].as_u64()))
            .collect()
    }

    fn fold(&mut self, event: &Event) {
        if event.name == "reset" {
            self.actions.clear();
            self.resets += 1;
        }
        let Some(txid) = event.txid() else { return };
        let key = (txid, event.data["vout"].as_u64().expect("an output"));
        let held = self.actions.get(&key).map(|held| held.name.as_str());
        match (event.name.as_str(), held) {
            ("retracted", _) => _ = self.actions.remove(&key),
            ("pending", None)
            | ("confirmed", None | Some("pending"))
            | ("final", None | Some("confirmed" | "final")) => {
                self.actions.insert(key, event.clone());
            }
            _ => panic!("an action that is {held:?} got {event:#?}"),
        }
    }
}

fn field(lines: &[String], name: &str) -> Option<String> {
    let value = |line: &String| Some(line.strip_prefix(name)?.strip_prefix(": ")?.to_owned());
    lines.iter().find_map(value)
}
