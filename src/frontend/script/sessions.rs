//! Several sessions in one script. A request that waits for a lock is left on a thread of its own
//! while the script goes on. Only one thread runs at a time, so runs repeat exactly.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use super::import::Record;
use super::shell::Shell;
use super::status::RequestStatus;
use crate::engine::outcome::{Outcome, Wait};
use crate::engine::session::{CancelHandle, OnLock, Session};
use crate::error::{Code, Error, Result};
use crate::frontend::STACK_BYTES;
use crate::render::output::Place;

const FIRST_NAME: &str = "main";
const MAX_SESSIONS: usize = 1000;

/// All but the shell's own session, which is the current one or stands in for it while it waits.
#[derive(Default)]
pub struct Sessions {
    /// Each with the status of its last request.
    idle: Vec<(Session, RequestStatus)>,
    waiting: Vec<Suspended>,
}

/// A session in the middle of a request.
struct Suspended {
    name: Arc<str>,
    id: u32,
    cancel: CancelHandle,
    place: KeptPlace,
    wait: Option<Wait>,
    resume: Sender<()>,
    events: Receiver<Event>,
}

enum Event {
    Waits(Wait),
    Ended(Box<(Session, Outcome)>),
}

/// A [`Place`] that outlives its script's text.
struct KeptPlace {
    file: String,
    line: usize,
    indent: String,
    text: String,
}

impl KeptPlace {
    fn of(place: Place) -> Self {
        let indent = place.before.rsplit('\n').next().unwrap_or_default().to_owned();
        Self { file: place.file.to_owned(), line: place.line, indent, text: place.text.to_owned() }
    }

    fn place(&self) -> Place<'_> {
        Place { file: &self.file, line: self.line, before: &self.indent, text: &self.text }
    }
}

impl Sessions {
    pub fn has_others(&self) -> bool {
        !self.idle.is_empty() || !self.waiting.is_empty()
    }
}

impl Shell<'_> {
    /// Goes on in the session of that name, logging it on if it is new.
    pub(super) fn switch_to(&mut self, name: &str) -> Result<()> {
        if self.session.name().is_none() {
            self.session.set_name(FIRST_NAME.into());
            self.session.on_lock = OnLock::Fail;
        }
        let is_named =
            |session: &Session| session.name().is_some_and(|its| its.eq_ignore_ascii_case(name));
        if is_named(self.session) {
            return Ok(());
        }
        let Sessions { idle, waiting } = &mut self.sessions;
        let suspended = waiting.iter().find(|other| other.name.eq_ignore_ascii_case(name));
        let (next, status) = match (idle.iter().position(|(other, _)| is_named(other)), suspended) {
            (Some(position), _) => idle.remove(position),
            (None, Some(other)) => (self.session.stand_in(&other.name), RequestStatus::default()),
            _ if idle.len() + waiting.len() + 1 >= MAX_SESSIONS => {
                let message = format!("A script has at most {MAX_SESSIONS} sessions.");
                return Err(Error::new(Code::LimitExceeded, message));
            }
            _ => {
                let mut session = self.session.system.session();
                session.set_name(name.into());
                session.on_lock = OnLock::Fail;
                (session, RequestStatus::default())
            }
        };
        let was_waiting = self.current_wait().is_some();
        let left = (
            std::mem::replace(self.session, next),
            std::mem::replace(&mut self.status.last, status),
        );
        self.sessions.idle.extend((!was_waiting).then_some(left));
        Ok(())
    }

    /// Where the current session is among those that wait.
    fn current_wait(&self) -> Option<usize> {
        self.sessions.waiting.iter().position(|other| Some(&other.name) == self.session.name())
    }

    pub fn is_waiting(&self) -> bool {
        self.current_wait().is_some()
    }

    /// Fails if the current session is in the middle of a request.
    pub(super) fn check_not_waiting(&self) -> Result<()> {
        let Some(position) = self.current_wait() else { return Ok(()) };
        let waiting = self.describe(&self.sessions.waiting[position]);
        Err(Error::new(Code::Locked, format!("Nothing can be sent while {waiting}.")).with_hint(
            "Go to the other session with .SWITCH and end its transaction, or give up with .ABORT.",
        ))
    }

    fn describe(&self, suspended: &Suspended) -> String {
        let Suspended { name, id, wait, .. } = suspended;
        let sessions = self.session.system.awaited_by(*id);
        let lock = wait.as_ref().map(|wait| wait.lock.clone()).unwrap_or_default();
        format!("session {name} waits {}", Wait { lock, sessions })
    }

    /// Sends a request that another session's locks may hold up, and reports it if they do not.
    pub(super) fn send_beside_others(&mut self, place: Place, records: &[Record]) -> Result<()> {
        let name = self.session.name().cloned().unwrap_or_else(|| FIRST_NAME.into());
        let ((resume, resumed), (announce, events)) = (channel(), channel());
        let (hand_over, handed) = channel::<Session>();
        let (sql, records) = (place.text.to_owned(), records.to_vec());
        let run = move || {
            let Ok(mut session) = handed.recv() else { return };
            let (resumed, waits) = (Mutex::new(resumed), announce.clone());
            let cancel = session.cancel_handle();
            session.on_lock = OnLock::Yield(Arc::new(move |wait| {
                let is_heard = waits.send(Event::Waits(wait.clone())).is_ok();
                if !is_heard || !resumed.lock().is_ok_and(|resumed| resumed.recv().is_ok()) {
                    cancel.cancel();
                }
            }));
            let outcome = session.execute_using(&sql, &records);
            session.on_lock = OnLock::Fail;
            drop(announce.send(Event::Ended(Box::new((session, outcome)))));
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map_err(|cause| {
            Error::new(Code::OutOfMemory, format!("No thread could be started: {cause}."))
        })?;
        let (id, cancel) = (self.session.number(), self.session.cancel_handle());
        let stand_in = self.session.stand_in(&name);
        drop(hand_over.send(std::mem::replace(self.session, stand_in)));
        let place = KeptPlace::of(place);
        self.follow(Suspended { name, id, cancel, place, wait: None, resume, events }, None);
        Ok(())
    }

    /// Lets each session whose wait is over go on, one after another.
    pub(super) fn resume_sessions(&mut self) {
        while !self.sessions.waiting.is_empty() {
            let waiting = &self.sessions.waiting;
            let place_of = |id| waiting.iter().position(|suspended| suspended.id == id);
            let woken = self.session.system.woken_sessions();
            let Some(position) = woken.into_iter().find_map(place_of) else { return };
            self.resume(position, None);
        }
    }

    /// Gives up the current session's wait. Returns whether it had one.
    pub fn abort_wait(&mut self) -> bool {
        let Some(position) = self.current_wait() else { return false };
        self.sessions.waiting[position].cancel.cancel();
        self.resume(position, None);
        self.resume_sessions();
        true
    }

    /// Fails the requests that still wait, logs the other sessions off, and goes back to the first.
    pub fn end_other_sessions(&mut self) {
        let fault = |suspended| format!("The script ended while {}.", self.describe(suspended));
        let faults: Vec<String> = self.sessions.waiting.iter().map(fault).collect();
        // All are cancelled first, since the end of one may free another.
        self.sessions.waiting.iter().for_each(|suspended| suspended.cancel.cancel());
        for fault in faults {
            self.resume(0, Some(Error::new(Code::Locked, fault)));
        }
        if self.sessions.has_others() {
            drop(self.switch_to(FIRST_NAME));
        }
        for (session, _) in std::mem::take(&mut self.sessions.idle) {
            if let Some(name) = session.name().filter(|_| session.in_transaction()) {
                self.printer
                    .warn(format!("Session {name} ended in a transaction, which was rolled back."));
            }
        }
    }

    fn resume(&mut self, position: usize, failure: Option<Error>) {
        let suspended = self.sessions.waiting.remove(position);
        _ = suspended.resume.send(());
        self.follow(suspended, failure);
    }

    /// Waits until the request ends or meets a lock. `failure` takes the place of its own.
    fn follow(&mut self, mut suspended: Suspended, failure: Option<Error>) {
        let place = suspended.place.place();
        match suspended.events.recv() {
            Ok(Event::Waits(wait)) => {
                let Suspended { name, .. } = &suspended;
                self.printer.say(&format!("*** Session {name} waits {wait}.\n\n"));
                if let Some(recorder) = &mut self.recorder {
                    recorder.record_wait(name, (place.text, place.line), &wait);
                }
                suspended.wait = Some(wait);
                self.sessions.waiting.push(suspended);
            }
            Ok(Event::Ended(ended)) => {
                let (session, mut outcome) = *ended;
                if suspended.wait.is_some() {
                    self.printer.banner(&format!(
                        "Session {} has ended its wait, at line {}.",
                        suspended.name, place.line
                    ));
                }
                outcome.error = outcome.error.map(|error| failure.unwrap_or(error));
                self.report_of(session, place, outcome);
            }
            Err(_) => self.fail(Error::internal("a session's thread failed"), place),
        }
    }

    /// Takes back a session, and reports its request as that session's last.
    fn report_of(&mut self, session: Session, place: Place, outcome: Outcome) {
        let is_current = session.name() == self.session.name();
        let (current, status) = (std::mem::replace(self.session, session), self.status.last);
        self.report(place, outcome);
        if !is_current {
            let session = std::mem::replace(self.session, current);
            self.sessions.idle.push((session, std::mem::replace(&mut self.status.last, status)));
        }
    }
}
