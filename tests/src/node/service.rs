//! What happens to a request on the RPC port: credentials, queue, counters, faults, reply.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::{Mutex, RwLock};

use super::faults::{Fault, FaultRule, Faults};
use super::http::{Client, Handler, Request, Response};
use super::ledger::{Ledger, Refusal};
use super::publisher::{Loss, Notice, Publisher};
use super::rest;
use super::rpc::{Effects, Envelope};
use crate::Tx;

const WRONG_PASSWORD_DELAY: Duration = Duration::from_millis(250);
const HANG_CHECK_INTERVAL: Duration = Duration::from_millis(5);

type OnScan = Box<dyn FnMut(&[u8]) -> Option<Tx> + Send>;

pub struct Announcer {
    pub publisher: Option<Publisher>,
    pub loss: Loss,
}

impl Announcer {
    pub fn announce(&mut self, notices: impl IntoIterator<Item = Notice>) {
        if let Some(publisher) = &mut self.publisher {
            for notice in notices {
                publisher.announce(&notice, &mut self.loss);
            }
        }
    }
}

pub struct Service {
    /// Held through each change of the ledger, so that announcements keep their order.
    pub announcer: Mutex<Announcer>,
    pub on_scan: Mutex<Option<OnScan>>,
    pub ledger: RwLock<Ledger>,
    pub faults: Mutex<Faults>,
    pub calls: Mutex<BTreeMap<String, u64>>,
    pub requests: AtomicU64,
    in_progress: AtomicUsize,
}

impl Service {
    pub fn new(ledger: Ledger) -> Self {
        let loss = Loss {
            share: 0.0,
            rng: fastrand::Rng::with_seed(0),
        };
        Self {
            announcer: Mutex::new(Announcer {
                publisher: None,
                loss,
            }),
            on_scan: Mutex::default(),
            ledger: RwLock::new(ledger),
            faults: Mutex::default(),
            calls: Mutex::default(),
            requests: AtomicU64::default(),
            in_progress: AtomicUsize::default(),
        }
    }

    pub fn accept(&self, announcer: &mut Announcer, tx: &Tx) -> Result<(), Refusal> {
        let notice = self.ledger.write().accept(tx)?;
        announcer.announce(notice);
        Ok(())
    }

    fn route(&self, request: &Request, client: &Client) -> Response {
        if let Some(hash) = rest::block_in(&request.path)
            && self.ledger.read().config.rest
        {
            return self.serve(&["rest block".into()], client, |rule| {
                rest::block(&self.ledger.read(), hash, rule.map(FaultRule::fault))
            });
        }
        if request.path != "/" {
            return Response::untyped(404, "");
        }
        if request.method != "POST" {
            return Response::untyped(405, "JSONRPC server handles only POST requests");
        }
        if !self.is_authorized(request) {
            return Response::untyped(401, "");
        }
        let envelope = Envelope::parse(&request.body);
        self.serve(envelope.labels(), client, |rule| {
            self.answer(&envelope, rule)
        })
    }

    fn answer(&self, envelope: &Envelope, rule: Option<&FaultRule>) -> Response {
        let mut effects = Effects::default();
        // Nothing may change between the check of a transaction and its arrival.
        let is_sending = envelope
            .labels()
            .iter()
            .any(|it| it == "sendrawtransaction");
        let announcer = is_sending.then(|| self.announcer.lock());
        let response = envelope.answer(&self.ledger.read(), rule, &mut effects);
        if let Some(pay) = &mut *self.on_scan.lock() {
            effects
                .sent
                .extend(effects.scanned.iter().filter_map(|script| pay(script)));
        }
        if !effects.sent.is_empty() {
            let mut announcer = announcer.unwrap_or_else(|| self.announcer.lock());
            (effects.sent.iter()).for_each(|tx| _ = self.accept(&mut announcer, tx));
        }
        response
    }

    fn is_authorized(&self, request: &Request) -> bool {
        let Some(header) = &request.authorization else {
            return false;
        };
        let credentials = {
            let config = &self.ledger.read().config;
            format!("{}:{}", config.user, config.password)
        };
        let matches = header.strip_prefix("Basic ") == Some(&BASE64_STANDARD.encode(credentials));
        if !matches {
            sleep(WRONG_PASSWORD_DELAY);
        }
        matches
    }

    fn serve(
        &self,
        labels: &[String],
        client: &Client,
        answer: impl FnOnce(Option<&FaultRule>) -> Response,
    ) -> Response {
        let (rule, releases) = {
            let mut faults = self.faults.lock();
            (faults.strike(labels), faults.releases)
        };
        // Counted after the fault is chosen, so that a test which sees the count may clear it.
        self.count(labels);
        let fault = rule.as_ref().map(FaultRule::fault);
        if fault == Some(&Fault::FullQueue) {
            return full_queue();
        }
        if fault == Some(&Fault::Forbidden) {
            return Response::untyped(403, "");
        }
        if fault == Some(&Fault::Hang) {
            while self.faults.lock().releases == releases && !client.is_gone() {
                sleep(HANG_CHECK_INTERVAL);
            }
        }
        let response = answer(rule.as_ref());
        Response {
            cut_short: fault == Some(&Fault::CutReply),
            ..response
        }
    }

    fn count(&self, labels: &[String]) {
        let mut calls = self.calls.lock();
        for run in labels.chunk_by(String::eq) {
            *calls.entry(run[0].clone()).or_default() += run.len() as u64;
        }
    }
}

impl Handler for Service {
    fn handle(&self, request: &Request, client: &Client) -> Response {
        self.requests.fetch_add(1, Ordering::SeqCst);
        let ahead = self.in_progress.fetch_add(1, Ordering::SeqCst);
        let has_room = ahead < self.ledger.read().config.work_queue;
        let response = if has_room {
            self.route(request, client)
        } else {
            full_queue()
        };
        self.in_progress.fetch_sub(1, Ordering::SeqCst);
        response
    }
}

fn full_queue() -> Response {
    Response::untyped(500, "Work queue depth exceeded")
}
