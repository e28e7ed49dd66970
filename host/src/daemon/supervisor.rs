//! Starts the host's threads, and stops the host when one fails or the operator asks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow};
use memo_health::Shutdown;
use memo_store::Store;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tracing::info;

use super::keys::{self, Keys};

type Stop = Box<dyn FnOnce()>;

pub struct Supervisor {
    runtime: Runtime,
    signals: [Signal; 2],
    shutdown: Shutdown,
    /// Each message ends the host, with that outcome.
    exits: (UnboundedSender<Result<()>>, UnboundedReceiver<Result<()>>),
    awaited: Vec<(Stop, JoinHandle<()>)>,
    store: Store,
}

impl Supervisor {
    /// From now on a signal waits for [`Self::run`], which closes `store` last.
    pub fn new(store: Store) -> Result<Self> {
        let runtime = runtime::Builder::new_multi_thread()
            .thread_name("http")
            .enable_all()
            .build()?;
        let signals = {
            let _context = runtime.enter();
            [
                signal(SignalKind::terminate())?,
                signal(SignalKind::interrupt())?,
            ]
        };
        Ok(Self {
            runtime,
            signals,
            shutdown: Shutdown::default(),
            exits: unbounded_channel(),
            awaited: Vec::new(),
            store,
        })
    }

    pub fn shutdown(&self) -> Shutdown {
        self.shutdown.clone()
    }

    /// An error or a panic in `work` ends the host. The thread is not waited for at exit, since it
    /// may be in a call to a node that hangs, so it must have nothing to save.
    pub fn spawn(
        &self,
        name: &'static str,
        work: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<JoinHandle<()>> {
        let exit = self.exits.0.clone();
        Ok(thread::Builder::new().name(name.into()).spawn(move || {
            let crashed = |_| {
                Err(anyhow!(
                    "the {name} thread has crashed: start the host again"
                ))
            };
            if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed) {
                let _ = exit.send(Err(error));
            }
        })?)
    }

    /// The same, but at exit `stop` is called and the thread is waited for.
    pub fn spawn_awaited(
        &mut self,
        name: &'static str,
        work: impl FnOnce() -> Result<()> + Send + 'static,
        stop: impl FnOnce() + 'static,
    ) -> Result<()> {
        let thread = self.spawn(name, work)?;
        self.awaited.push((Box::new(stop), thread));
        Ok(())
    }

    /// Runs `server` until a signal, `q` or a failure, and then shuts everything down.
    pub fn run(mut self, server: impl Future<Output = Result<()>>) -> Result<()> {
        let _keys = self.stop_on_q()?;
        let ([terminate, interrupt], (_, exits)) = (&mut self.signals, &mut self.exits);
        let outcome = self.runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => Ok(()),
                _ = interrupt.recv() => Ok(()),
                Some(outcome) = exits.recv() => outcome,
                outcome = server => outcome.context("the HTTP server failed"),
            }
        });
        self.shutdown.request();
        for (stop, thread) in self.awaited {
            stop();
            // A panic in it has been sent as an exit.
            let _ = thread.join();
        }
        let outcome = outcome.and(exits.try_recv().unwrap_or(Ok(())));
        self.runtime.shutdown_background();
        outcome
            .inspect(|()| info!("stopped"))
            .and(self.store.close())
    }

    fn stop_on_q(&self) -> Result<Option<Keys>> {
        let Some(keys) = Keys::unbuffer() else {
            return Ok(None);
        };
        let (shutdown, exit) = (self.shutdown(), self.exits.0.clone());
        self.spawn("keys", move || {
            if keys::wait_for_q(&shutdown) {
                let _ = exit.send(Ok(()));
            }
            Ok(())
        })?;
        Ok(Some(keys))
    }
}
