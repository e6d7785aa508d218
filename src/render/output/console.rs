//! Standard output and standard error: their colours, their order, and the end of a pipe.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

use super::held::{HeldOutput, Stream};
use super::progress::Progress;
use crate::engine::saved::Store;

pub mod styles {
    use anstyle::{AnsiColor, Style};

    pub const FAILURE: Style = AnsiColor::Red.on_default().bold();
    pub const NOTICE: Style = AnsiColor::Yellow.on_default();
    pub const ECHO: Style = AnsiColor::Cyan.on_default();
    pub const BAR: Style = AnsiColor::Blue.on_default();
    pub const HEADING: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dimmed();
}

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Console {
    /// `None` if nothing is to be shown.
    out: Option<BufWriter<Streams>>,
    is_terminal: bool,
    colours_results: bool,
    colours_diagnostics: bool,
    progress: Option<Progress>,
    broken: Option<io::Error>,
}

/// Writing to this writes to standard output.
#[derive(Default)]
pub struct Streams {
    held: Option<Arc<HeldOutput>>,
    /// Takes the place of both streams.
    captured: Option<Vec<u8>>,
}

impl Streams {
    fn send(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match (&mut self.captured, &self.held) {
            (Some(captured), _) => captured.write_all(bytes),
            (None, Some(held)) => held.write(stream, bytes),
            (None, None) => stream.write(bytes),
        }
    }
}

impl Write for Streams {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Stream::Output, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Console {
    pub fn standard() -> Self {
        Self {
            out: Some(BufWriter::with_capacity(BUFFER_BYTES, Streams::default())),
            is_terminal: io::stdout().is_terminal(),
            colours_results: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            colours_diagnostics: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            progress: io::stderr().is_terminal().then(Progress::watch),
            broken: None,
        }
    }

    pub fn silent() -> Self {
        Self::default()
    }

    /// One that keeps all that it is given, for [`Console::take_captured`].
    pub fn captured() -> Self {
        let mut console = Self::default();
        console.out = Some(BufWriter::new(Streams { held: None, captured: Some(Vec::new()) }));
        console
    }

    pub fn take_captured(&mut self) -> String {
        let captured = self.out.as_mut().and_then(|out| out.get_mut().captured.as_mut());
        String::from_utf8_lossy(&captured.map(std::mem::take).unwrap_or_default()).into_owned()
    }

    /// Lets the store's commits share syncs, and shows nothing until those before it are on disk.
    pub fn hold_for(&mut self, store: Arc<Store>) {
        if let Some(out) = &mut self.out {
            // Without its thread, each commit is synced at once.
            out.get_mut().held = HeldOutput::start(store).ok();
        }
    }

    pub fn stop_holding(&mut self) {
        if let Some(held) = self.out.as_mut().and_then(|out| out.get_mut().held.take()) {
            self.broken = self.broken.take().or(held.release().err());
        }
    }

    pub fn is_silent(&self) -> bool {
        self.out.is_none()
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// The style, or none where standard output takes no colour.
    pub fn style(&self, style: Style) -> Style {
        if self.colours_results { style } else { Style::new() }
    }

    pub fn colours_diagnostics(&self) -> bool {
        self.colours_diagnostics
    }

    /// Why standard output takes no more, if it does not.
    pub fn broken(&self) -> Option<&io::Error> {
        self.broken.as_ref()
    }

    /// Names the work at hand. A terminal shows it if nothing is written for a while.
    pub fn working(&self, what: &str) {
        self.progress.iter().for_each(|progress| progress.start(what));
    }

    pub fn idle(&self) {
        self.progress.iter().for_each(Progress::stop);
    }

    /// Writes to standard output.
    pub fn write(&mut self, write: impl FnOnce(&mut BufWriter<Streams>) -> io::Result<()>) {
        self.idle();
        if let (Some(out), None) = (&mut self.out, &self.broken) {
            self.broken = write(out).and_then(|()| out.flush()).err();
        }
    }

    /// Writes a line in a style, and then `detail` as it is, to standard error.
    pub fn diagnose(&mut self, style: Style, line: &str, detail: &str) {
        self.idle();
        let Some(out) = &mut self.out else { return };
        let style = if self.colours_diagnostics { style } else { Style::new() };
        let text = format!("{style}{line}{style:#}\n{detail}");
        let sent = out.get_mut().send(Stream::Errors, text.as_bytes());
        self.broken = self.broken.take().or(sent.err());
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.idle();
    }
}
