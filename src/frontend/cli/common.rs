//! The flags that every command takes, and the session that they describe.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::Exit;
use crate::engine::saved::{Access, Store};
use crate::engine::session::{Config, System};
use crate::error::Error;
use crate::frontend::script::Shell;
use crate::render::output::{Console, Format, Options, Printer};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The number of AMPs, from 1 to 4096 [default: 8, or the profile's]
    #[arg(long, global = true, value_name = "N")]
    pub amps: Option<usize>,
    /// Worker threads; they change no answer and no count [default: the cores]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// The seed of every random value [default: 0]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// A bundle of settings: default, teradata, yugabyte or analyticdb
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Answer and refuse as Teradata does, with the teradata profile unless another is named
    #[arg(long, global = true)]
    pub strict: bool,
    /// A setting, which wins over the profile; may be repeated
    #[arg(long = "set", global = true, value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
    /// A value for each ${NAME} in the scripts; may be repeated
    #[arg(long = "var", global = true, value_name = "NAME=VALUE")]
    pub variables: Vec<String>,
    /// A saved system to open, made if it is missing; each commit goes to it
    #[arg(long, global = true, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// Refuse changes to the system of --db, which other readers may then open too
    #[arg(long, global = true, requires = "db")]
    pub read_only: bool,
    /// How results are written
    #[arg(long, global = true, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Show each AMP's share of each request's cost
    #[arg(long, global = true)]
    pub per_amp: bool,
    /// In CSV, do not put a ' before text that a spreadsheet would run as a formula
    #[arg(long, global = true)]
    pub exact_csv: bool,
    /// The encoding of scripts and imported files that have no byte order mark
    #[arg(long, global = true, value_name = "NAME", default_value = "utf-8")]
    #[arg(value_parser = encoding)]
    pub encoding: &'static Encoding,
}

impl Common {
    pub fn config(&self) -> Config {
        let mut config = Config::default().seed(self.seed.unwrap_or(0)).strict(self.strict);
        config = self.amps.into_iter().fold(config, Config::amps);
        config = self.threads.into_iter().fold(config, Config::threads);
        config = self.profile.iter().fold(config, Config::profile);
        self.settings.iter().fold(config, |config, (name, value)| config.set(name, value))
    }

    pub fn printer(&self) -> Printer {
        let Self { format, per_amp, exact_csv, .. } = *self;
        Printer::new(
            Options { format, per_amp, exact_csv, ..Options::default() },
            Console::standard(),
        )
    }

    /// A copy of the system in the file of `--db`, or else a new one. No file is changed by it.
    pub fn copy_of_system(&self) -> Result<System, Error> {
        let new = System::new(self.config())?;
        match self.db.as_deref().filter(|path| path.exists()) {
            Some(path) => self.with_right_amps(Store::read(path, &new)?, path),
            None => Ok(new),
        }
    }

    /// The system whose commits go to the file of `--db`, or else a new one.
    pub fn system(&self) -> Result<System, Error> {
        let new = System::new(self.config())?;
        let access = if self.read_only { Access::ReadOnly } else { Access::ReadWrite };
        match self.db.as_deref() {
            Some(path) => self.with_right_amps(Store::open(path, access, new)?, path),
            None => Ok(new),
        }
    }

    fn with_right_amps(&self, saved: System, path: &Path) -> Result<System, Error> {
        let hint = "Leave out --amps, and change it with .RECONFIG.";
        saved.check_amps(self.amps, &path.display()).map_err(|error| error.with_hint(hint))?;
        Ok(saved)
    }

    /// Runs scripts in a shell on the system that the flags describe.
    pub fn with_shell(&self, work: impl FnOnce(&mut Shell)) -> Exit {
        self.with_shell_on(self.system()?, |shell| {
            if let Some(store) = shell.session.system.store() {
                shell.printer.console.hold_for(store);
            }
            work(shell);
        })
    }

    pub fn with_shell_on(&self, system: System, work: impl FnOnce(&mut Shell)) -> Exit {
        let mut session = system.session();
        drop(system);
        let mut shell = Shell::new(&mut session, self.printer());
        shell.encoding = self.encoding;
        work(&mut shell);
        let status = shell.finish();
        drop(shell);
        // The process is about to end, and freeing every table would only delay it.
        std::mem::forget(session);
        Ok(status)
    }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, as in enable_bnl=off")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16 or windows-1252")
}
