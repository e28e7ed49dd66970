//! Joins a host to a database, and joins them again when either has gone.

use std::mem;
use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use memo_index::protocol::{ChangePart, Cursor};
use memo_index::{Message, SendMessage};
use postgres::Client;
use tracing::warn;

use crate::change::{self, Counts};
use crate::failure::{CursorMoved, Failure, Kind};
use crate::schema::Schema;
use crate::server::Server;
use crate::{cursor, session};

/// The host makes rows while the database takes earlier ones.
const QUEUED_MESSAGES: usize = 8;
/// The first and the longest pause before another attempt.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// The longest where the database refuses a change, since each attempt may be a whole reload.
const WAITING_PAUSE: Duration = Duration::from_secs(60);
/// How long an export without `follow` tries to get its connection back.
const PATIENCE: Duration = Duration::from_secs(60);
/// The cursor is read after every so many of the host's `Idle`s, so that a lost connection is back before a block needs it.
const IDLES_PER_CHECK: u32 = 4;

/// Asks a host for the changes after a cursor.
type Ask<'a> = &'a (dyn Fn(Option<Cursor>, SendMessage) -> Result<()> + Sync);

pub struct Export {
    pub server: Server,
    pub schema: Schema,
    /// Whether to go on after the host's tip.
    pub follow: bool,
}

/// What lasts over attempts.
#[derive(Default)]
struct Course {
    has_held_lock: bool,
    /// Since the last report.
    counts: Counts,
    /// The failures since anything last went well.
    outage: Option<Outage>,
}

struct Outage {
    since: Instant,
    pause: Duration,
    logged: String,
}

impl Export {
    pub fn run(&self, ask: Ask, show: SendMessage) -> Result<()> {
        let mut course = Course::default();
        loop {
            let Err(error) = self.attempt(ask, show, &mut course) else {
                return Ok(());
            };
            let Failure { kind, message } = Failure::of(&error, &self.server);
            let outage = (course.outage).get_or_insert(Outage {
                since: Instant::now(),
                pause: PAUSES.0,
                logged: String::new(),
            });
            let is_worth_retrying = match kind {
                Kind::Passing => true,
                Kind::Unreachable => self.follow || course.has_held_lock,
                Kind::Taken => course.has_held_lock,
                Kind::Waiting | Kind::NoHost => self.follow,
                Kind::Final => false,
            };
            if !is_worth_retrying || !self.follow && outage.since.elapsed() > PATIENCE {
                bail!(message);
            }
            if outage.logged != message {
                warn!("{message} (retrying)");
                outage.logged = message;
            }
            sleep(outage.pause);
            outage.pause = (2 * outage.pause).min(if kind == Kind::Waiting {
                WAITING_PAUSE
            } else {
                PAUSES.1
            });
        }
    }

    fn attempt(&self, ask: Ask, show: SendMessage, course: &mut Course) -> Result<()> {
        let mut client = session::open(&self.server, &self.schema)?;
        course.has_held_lock = true;
        let cursor = cursor::read(&mut client, &self.schema, false)?;
        thread::scope(|scope| {
            let (queue, messages) = mpsc::sync_channel(QUEUED_MESSAGES);
            let asked = cursor.clone();
            scope.spawn(move || {
                let outcome = ask(asked, &mut |it| {
                    queue
                        .send(Ok(it))
                        .map_err(|_| anyhow!("the export has ended"))
                });
                if let Err(error) = outcome {
                    let _ = queue.send(Err(error));
                }
            });
            // It owns the queue's end, so the other thread ends when this one does.
            let mut next = move |show: SendMessage| loop {
                match messages.recv().ok().transpose()? {
                    Some(Message::Change(part)) => return Ok(Some(part)),
                    Some(other) => show(other)?,
                    None => return Ok(None),
                }
            };
            self.write_changes(&mut client, cursor, (&mut next, show), course)
        })
    }

    fn write_changes(
        &self,
        client: &mut Client,
        mut cursor: Option<Cursor>,
        (next, show): (change::NextPart, SendMessage),
        course: &mut Course,
    ) -> Result<()> {
        let mut idles = 0;
        while let Some(part) = next(show)? {
            match part {
                ChangePart::Begin(removal) => {
                    let end = change::write(
                        (client, &self.schema),
                        (cursor.as_ref(), removal),
                        (next, show),
                        &mut course.counts,
                    )?;
                    if end.definitions.is_some() {
                        show(Message::Remark(
                            self.report(&end.cursor, mem::take(&mut course.counts)),
                        ))?;
                    }
                    (cursor, course.outage) = (Some(end.cursor), None);
                }
                ChangePart::Idle => {
                    idles += 1;
                    if idles % IDLES_PER_CHECK == 0 {
                        ensure!(
                            cursor::read(client, &self.schema, false)? == cursor,
                            CursorMoved
                        );
                    }
                }
                ChangePart::Rows(_) | ChangePart::End(_) => {
                    bail!("the host has sent rows outside a change")
                }
            }
        }
        Ok(())
    }

    fn report(
        &self,
        cursor: &Cursor,
        Counts {
            added,
            changed,
            removed,
        }: Counts,
    ) -> String {
        let place = cursor.block.map_or("has no block yet".into(), |it| {
            format!("is at height {}", it.height)
        });
        let others = [(changed, "changed"), (removed, "removed")]
            .into_iter()
            .filter(|it| it.0 > 0);
        let others = String::from_iter(others.map(|(count, what)| format!(", {count} {what}")));
        format!(
            "the schema {} {place}: {added} actions added{others}",
            self.schema
        )
    }
}
