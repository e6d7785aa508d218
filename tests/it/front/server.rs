//! `ampsim serve`, before any client has logged on. `tests/clients/` has the tests with real
//! clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::Folder;

/// A server on a free port, which is ended when this is dropped.
struct Served {
    process: Child,
    url: String,
}

impl Served {
    fn new(folder: &Folder, password: &str) -> Self {
        let mut command = folder.command(&["serve", "--port", "0"]);
        let mut process =
            command.env("AMPSIM_PASSWORD", password).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    /// All that the server says to these bytes before it hangs up.
    fn answer(&self, bytes: &[u8]) -> String {
        let address = self.url.rsplit(['@', '/']).nth(1).unwrap();
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(bytes).unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        String::from_utf8_lossy(&answer).into_owned()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

fn message(kind: &[u8], body: &[u8]) -> Vec<u8> {
    [kind, &(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

#[cfg(unix)]
#[test]
fn a_terminal_is_not_shown_a_password_that_was_given() {
    let folder = Folder::new();
    let mut command = folder.command(&["serve", "--port", "0"]);
    command.env("AMPSIM_PASSWORD", "swordfish");
    let mut terminal = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    let url = terminal.read_line().unwrap();
    assert!(url.starts_with("postgresql://ampsim@127.0.0.1:"), "{url}");
}

#[cfg(unix)]
#[test]
fn a_file_that_gets_the_password_is_closed_to_other_users() {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let log = File::create(folder.path("log")).unwrap();
    log.set_permissions(Permissions::from_mode(0o664)).unwrap();
    let mut command = folder.command(&["serve", "--port", "0"]);
    let process = command.env("AMPSIM_PASSWORD", "swordfish").stdout(log).spawn().unwrap();
    let mut served = Served { process, url: String::new() };
    while !served.url.ends_with('\n') && served.process.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
        served.url = fs::read_to_string(folder.path("log")).unwrap();
    }
    assert!(served.url.starts_with("postgresql://ampsim:swordfish@"), "{}", served.url);
    assert_eq!(fs::metadata(folder.path("log")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn nothing_runs_without_the_password_and_a_bad_message_ends_only_its_connection() {
    let served = Served::new(&Folder::new(), "p@ss word");
    assert!(
        served.url.starts_with("postgresql://ampsim:p%40ss%20word@127.0.0.1:"),
        "{}",
        served.url
    );
    let startup = message(b"", b"\0\x03\0\0user\0ampsim\0\0");
    let after_startup = |next: Vec<u8>| [startup.clone(), next].concat();
    for (bytes, said) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "at most 10,000 bytes"),
        (message(b"", b""), "does not follow"),
        (message(b"", b"\0\x09\0\0\0"), "does not follow"),
        (after_startup(message(b"Q", b"SELECT 1\0")), "The password comes before any request"),
        (after_startup(message(b"p", b"p@ss word\0")), "The password is wrong"),
        (after_startup(b"p\x7f\xff\xff\xff".to_vec()), "at most 10,000 bytes"),
    ] {
        let answer = served.answer(&bytes);
        assert!(answer.contains(said), "{answer:?}");
        assert_eq!(answer.contains("SCRAM-SHA-256"), bytes.starts_with(&startup));
    }
}

#[test]
fn an_address_that_others_can_reach_needs_a_certificate() {
    let folder = Folder::new().with("empty.pem", "");
    let serve = ["serve", "--port", "0", "--host", "0.0.0.0"];
    folder.ampsim(&serve).exits(2).complains("needs a TLS certificate");
    let with_files = [&serve[..], &["--tls-cert", "empty.pem", "--tls-key", "empty.pem"]].concat();
    folder.ampsim(&with_files).exits(2).complains("Cannot use empty.pem for TLS");
}
