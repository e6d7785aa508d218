//! `ampsim serve`.

use std::io::{self, IsTerminal, Write};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Common, Exit};
use crate::error::{Code, Error, Result};
use crate::frontend::script::FAILED;
use crate::frontend::server::{Server, Verifier, random_password, tls_config};
use crate::sql::catalog::DEFAULT_USER;

#[derive(Debug, clap::Args)]
#[command(after_help = "AMPSIM_PASSWORD gives the password. Without it, a random one is made.")]
pub struct Arguments {
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 5433)]
    port: u16,
    /// The address to listen on; any but loopback needs --tls-cert
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// A certificate chain in PEM form; clients must then use TLS
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=5000))]
    max_connections: u16,
}

pub fn run(arguments: &Arguments, common: &Common) -> Exit {
    let files = arguments.tls_cert.as_ref().zip(arguments.tls_key.as_ref());
    let tls = files.map(|(certificate, key)| tls_config(certificate, key)).transpose()?;
    let given = std::env::var_os("AMPSIM_PASSWORD");
    let password = match &given {
        Some(given) => given.to_string_lossy().into_owned(),
        None => random_password()?,
    };
    let verifier = Verifier::new(&password)?;
    let (listener, address) = listen(arguments, tls.is_some())?;
    let options = if tls.is_some() { "?sslmode=require" } else { "" };
    let server = Server::new(common.system()?, verifier, tls, arguments.max_connections.into());

    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop)).map_err(Error::internal)?;
    }
    // A random password is known only from this line. One that was given is repeated for a program
    // that connects with the URL, but not where others could read it.
    let is_private = !io::stdout().is_terminal() && make_output_private().is_ok();
    let logon = if given.is_none() || is_private {
        format!("{DEFAULT_USER}:{}", percent_encoding::utf8_percent_encode(&password, URL_RESERVED))
    } else {
        DEFAULT_USER.to_owned()
    };
    // The server is of use even where no one reads its output.
    _ = writeln!(io::stdout(), "postgresql://{logon}@{address}/{DEFAULT_USER}{options}");
    Ok(server.run(listener, &stop).map_or_else(
        |error| {
            common.printer().failure(&error.into());
            FAILED
        },
        |()| 0,
    ))
}

/// If standard output is a file, leaves it to its owner alone.
#[cfg(unix)]
fn make_output_private() -> io::Result<()> {
    use std::fs::{File, Permissions};
    use std::os::fd::AsFd;
    use std::os::unix::fs::PermissionsExt;

    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let metadata = output.metadata()?;
    if !metadata.is_file() {
        return Ok(());
    }
    output.set_permissions(Permissions::from_mode(metadata.permissions().mode() & 0o700))
}

/// Elsewhere a file has the access list of its folder.
#[cfg(not(unix))]
fn make_output_private() -> io::Result<()> {
    Ok(())
}

const URL_RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

fn listen(
    Arguments { host, port, .. }: &Arguments,
    has_tls: bool,
) -> Result<(TcpListener, SocketAddr)> {
    let failed =
        |cause| Error::new(Code::File, format!("Cannot listen on {host}, port {port}: {cause}."));
    let addresses: Vec<SocketAddr> =
        (host.as_str(), *port).to_socket_addrs().map_err(failed)?.collect();
    if !has_tls && !addresses.iter().all(|address| address.ip().is_loopback()) {
        let message = format!("Other machines can reach {host}, so it needs a TLS certificate.");
        return Err(
            Error::new(Code::BadSetting, message).with_hint("Give --tls-cert and --tls-key.")
        );
    }
    let listener = TcpListener::bind(&addresses[..]).map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    Ok((listener, address))
}
