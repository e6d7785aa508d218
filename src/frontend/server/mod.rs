//! `ampsim serve`: ampsim's SQL over PostgreSQL's protocol, a session and a thread for each client.
//!
//! A request's whole result is made before any of it is sent, so a client that reads slowly holds
//! up only itself. Clients send SQL alone, and so can reach no dot command and no file.

mod catalog;
mod clients;
mod connection;
mod driver;
mod extended;
mod logon;
mod markers;
mod reply;
mod scram;
mod socket;
mod transport;
mod values;

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use scram::{Verifier, random_password};
pub use transport::tls_config;

use crate::engine::saved::Store;
use crate::engine::session::System;
use crate::error::Result;
use crate::frontend::STACK_BYTES;
use clients::Clients;

/// How often clients are checked for having gone, and the server for being stopped.
const TICK: Duration = Duration::from_millis(100);

pub struct Server {
    system: System,
    store: Option<Arc<Store>>,
    verifier: Verifier,
    /// With this, every client must use TLS.
    tls: Option<Arc<rustls::ServerConfig>>,
    clients: Clients,
}

impl Server {
    pub fn new(
        system: System,
        verifier: Verifier,
        tls: Option<rustls::ServerConfig>,
        max_connections: usize,
    ) -> Self {
        // Each connection syncs before it answers, so commits of several share one sync.
        let store = system.store().inspect(|store| store.defer_syncs());
        Self {
            system,
            store,
            verifier,
            tls: tls.map(Arc::new),
            clients: Clients::new(max_connections),
        }
    }

    /// Serves until `stop` is set. Open transactions are then rolled back.
    pub fn run(self, listener: TcpListener, stop: &AtomicBool) -> Result<()> {
        let server = Arc::new(self);
        let accepting = Arc::clone(&server);
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                match stream {
                    Ok(stream) => accepting.accept(stream),
                    // Such as a lack of file descriptors, which passes.
                    Err(_) => std::thread::sleep(TICK),
                }
            }
        });
        while !stop.load(Ordering::Relaxed) {
            std::thread::sleep(TICK);
            server.clients.check();
        }
        server.clients.end_all();
        server.store.as_ref().map_or(Ok(()), |store| store.close())
    }

    fn accept(self: &Arc<Self>, stream: TcpStream) {
        let Some(client) = self.clients.admit(stream) else { return };
        let (server, number) = (Arc::clone(self), client.number);
        let serve = move || {
            crate::io::without_panic(|| connection::serve(&server, &client));
            server.clients.remove(number);
        };
        if std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).is_err() {
            self.clients.remove(number);
        }
    }
}
