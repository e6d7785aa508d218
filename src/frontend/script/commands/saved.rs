//! `.SAVE` and `.OPEN`, and the saving of a `--db` file when the session ends.

use std::path::Path;

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::{Response, StatementKind};
use crate::engine::saved::Store;
use crate::error::{Code, Error, Result};
use crate::render::output::text::counted;
use crate::sql::catalog::DEFAULT_USER;

pub const SAVE: DotCommand = DotCommand {
    name: "SAVE",
    usage: "['file']",
    help: "Writes the whole system to a file. With no name, that is the file of --db.",
    example: ".SAVE 'shop.ampsim'",
    run: Some(save),
};

pub const OPEN: DotCommand = DotCommand {
    name: "OPEN",
    usage: "'file'",
    help: "Replaces the system by a saved one. The file changes only if you .SAVE to it.",
    example: ".OPEN 'shop.ampsim'",
    run: Some(open),
};

fn save(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let named = if call.is_at_end() && shell.store.is_some() {
        None
    } else {
        Some(&call.word("a file name")?.text)
    };
    call.end()?;
    let is_named = |open_store: &&Store| {
        named.is_none_or(|name| {
            std::fs::canonicalize(name).is_ok_and(|path| path == open_store.path())
        })
    };
    let path = match shell.store.as_ref().filter(is_named) {
        Some(open_store) => {
            open_store.save(shell.session)?;
            shell.session.system.lock().has_unsaved_changes = false;
            open_store.path().to_owned()
        }
        None => {
            let other = Store::lock(Path::new(named.map_or("", String::as_str)))?;
            other.save(shell.session)?;
            other.path().to_owned()
        }
    };
    shell.printer.banner(&format!("The system has been saved in {}.", path.display()));
    Ok(())
}

fn open(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let path = shell.find_file(&call.word("a file name")?.text);
    call.end()?;
    if let Some(open_store) = &shell.store {
        let message = format!(
            "Opening another system would overwrite {} when the session ends.",
            open_store.path().display()
        );
        return Err(Error::new(Code::File, message).with_hint("Start ampsim without --db."));
    }
    let system = Store::read(&path, &shell.session.system)?;
    shell.session.move_to(system);
    let amps = counted(shell.session.system.amps() as u64, "AMP");
    shell.printer.banner(&format!("Opened {}, a system of {amps}.", path.display()));
    Ok(())
}

impl Shell<'_> {
    /// Ends the session, brings back any AMP that is down, and saves the `--db` file if anything
    /// has changed.
    pub fn save_store(&mut self) -> Result<()> {
        let Some(store) =
            self.store.as_ref().filter(|_| self.session.system.lock().has_unsaved_changes)
        else {
            return Ok(());
        };
        self.session.log_on(DEFAULT_USER);
        let recovery = self.session.perform(".AMP UP", |dispatcher| {
            for amp in 0..dispatcher.sizes().amps() {
                if dispatcher.sizes().bucket_map().is_down(amp::AmpId::new(amp)) {
                    dispatcher.amp_up(amp)?;
                }
            }
            Ok(Response::done(StatementKind::AmpUp, 0))
        });
        recovery.into_result().and_then(|_| store.save(self.session))
    }
}
