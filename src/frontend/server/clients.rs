//! The connected clients: how many there may be, and the ending of those that are late or gone.

use std::collections::BTreeMap;
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::socket::Socket;
use crate::engine::saved::locked;
use crate::engine::session::CancelHandle;

const LOGON_TIME: Duration = Duration::from_secs(10);
/// Beyond the limit on sessions, so that a full server can still say so, and take a cancel request.
const MAX_LOGGING_ON: usize = 100;
/// How long a client has to take its last message when the server stops.
const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// How long the server then waits for its sessions. On Windows, shutting a socket down does not
/// wake the thread that reads it. What a session has not committed is in no file.
const STOPPING_TIME: Duration = Duration::from_secs(10);

pub struct Clients {
    max_sessions: usize,
    all: Mutex<Register>,
}

#[derive(Default)]
struct Register {
    by_number: BTreeMap<i32, Arc<Client>>,
    last_number: i32,
    is_closed: bool,
}

pub struct Client {
    pub number: i32,
    pub socket: Socket,
    accepted: Instant,
    /// Once it has logged on: what a cancel request must quote, and what that stops.
    session: OnceLock<(i32, CancelHandle)>,
    was_seen_gone: AtomicBool,
}

impl Clients {
    pub fn new(max_sessions: usize) -> Self {
        Self { max_sessions, all: Mutex::default() }
    }

    /// With no room, the client that has been logging on for the longest makes way.
    pub fn admit(&self, stream: TcpStream) -> Option<Arc<Client>> {
        let socket = Socket::new(stream).ok()?;
        let mut all = locked(&self.all);
        let logging_on = || all.by_number.values().filter(|client| client.session.get().is_none());
        let count = logging_on().count();
        if all.is_closed || count >= 2 * MAX_LOGGING_ON {
            return None;
        }
        if count >= MAX_LOGGING_ON {
            logging_on().min_by_key(|client| client.accepted)?.socket.shut_down(Shutdown::Both);
        }
        all.last_number = all.last_number % i32::MAX + 1;
        let (number, accepted) = (all.last_number, Instant::now());
        let (session, was_seen_gone) = Default::default();
        let client = Arc::new(Client { number, socket, accepted, session, was_seen_gone });
        all.by_number.insert(number, Arc::clone(&client));
        Some(client)
    }

    /// Fails with the limit if that has been reached.
    pub fn log_on(&self, client: &Client, secret: i32, cancel: CancelHandle) -> Result<(), usize> {
        let all = locked(&self.all);
        let sessions = all.by_number.values().filter(|other| other.session.get().is_some());
        if sessions.count() >= self.max_sessions {
            return Err(self.max_sessions);
        }
        client.session.set((secret, cancel)).map_err(|_| self.max_sessions)
    }

    pub fn remove(&self, number: i32) {
        locked(&self.all).by_number.remove(&number);
    }

    pub fn is_closed(&self) -> bool {
        locked(&self.all).is_closed
    }

    pub fn cancel(&self, number: i32, secret: i32) {
        let all = locked(&self.all);
        let session = all.by_number.get(&number).and_then(|client| client.session.get());
        session.filter(|(known, _)| *known == secret).inspect(|(_, cancel)| cancel.cancel());
    }

    /// Hangs up on those that are slow to log on, and cancels the requests of those that have gone.
    pub fn check(&self) {
        for client in self.list() {
            match client.session.get() {
                None if client.accepted.elapsed() > LOGON_TIME => {
                    client.socket.shut_down(Shutdown::Both)
                }
                // A short request that was sent just before the end may still finish.
                Some((_, cancel))
                    if client.socket.has_ended()
                        && client.was_seen_gone.swap(true, Ordering::Relaxed) =>
                {
                    cancel.cancel()
                }
                _ => {}
            }
        }
    }

    /// Returns when every session has logged off, or has had its time to.
    pub fn end_all(&self) {
        locked(&self.all).is_closed = true;
        let began = Instant::now();
        while let clients @ [_, ..] = &self.list()[..]
            && began.elapsed() < STOPPING_TIME
        {
            // All are cancelled first, since the end of one may free another.
            clients
                .iter()
                .filter_map(|client| client.session.get())
                .for_each(|(_, cancel)| cancel.cancel());
            let how = if began.elapsed() < FAREWELL_TIME { Shutdown::Read } else { Shutdown::Both };
            clients.iter().for_each(|client| client.socket.shut_down(how));
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn list(&self) -> Vec<Arc<Client>> {
        locked(&self.all).by_number.values().cloned().collect()
    }
}
