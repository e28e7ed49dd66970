//! What happens to a request on the RPC port: credentials, queue, counters, faults, reply.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::{Mutex, RwLock};

use super::faults::{Fault, FaultRule, Faults};
use super::http::{Client, Handler, Request, Response};
use super::ledger::Ledger;
use super::rest;
use super::rpc::Envelope;

const WRONG_PASSWORD_DELAY: Duration = Duration::from_millis(250);
const HANG_CHECK_INTERVAL: Duration = Duration::from_millis(5);

pub struct Service {
    pub ledger: RwLock<Ledger>,
    pub faults: Mutex<Faults>,
    pub calls: Mutex<BTreeMap<String, u64>>,
    pub requests: AtomicU64,
    in_progress: AtomicUsize,
}

impl Service {
    pub fn new(ledger: Ledger) -> Self {
        Self {
            ledger: RwLock::new(ledger),
            faults: Mutex::default(),
            calls: Mutex::default(),
            requests: AtomicU64::default(),
            in_progress: AtomicUsize::default(),
        }
    }

    fn route(&self, request: &Request, client: &Client) -> Response {
        if let Some(hash) = rest::block_in(&request.path)
            && self.ledger.read().config.rest
        {
            return self.serve(&["rest block".into()], client, |ledger, rule| {
                rest::block(ledger, hash, rule.map(FaultRule::fault))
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
        self.serve(envelope.labels(), client, |ledger, rule| {
            envelope.answer(ledger, rule)
        })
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
        answer: impl FnOnce(&Ledger, Option<&FaultRule>) -> Response,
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
        let response = answer(&self.ledger.read(), rule.as_ref());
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
