//! What can be known of a script without running it: its syntax errors, and the files that it
//! reads.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs::Encoding;
use parser::ast::{SessionStatement, StatementKind};
use parser::script::{Action, Command, ItemKind, Setting, bteq_commands, parse_command, split};

use super::bteq::{assign, is_inert};
use super::commands;
use super::source::{Source, find_file};
use super::utility::{NamedFile, Utility, files_read};
use crate::error::{Error, Result};
use crate::render::output::Failure;
use crate::sql::settings::Settings;

/// Ampsim's own commands that read the file which one of their arguments names.
const READERS: [&str; 3] = ["LOAD", "OPEN", "ASSUME"];
/// Each failure costs a pass over the script.
const MAX_FAILURES: usize = 25;

#[derive(Default)]
pub struct Survey {
    pub failures: Vec<Failure>,
    /// Those that exist, each once, the ones that `.RUN` reaches included.
    pub files: Vec<PathBuf>,
}

pub fn survey(source: &Source, encoding: &'static Encoding) -> Survey {
    let mut survey = Survey::default();
    let mut scripts = survey.script(source, encoding);
    while let Some(script) = scripts.pop() {
        scripts.extend(survey.script(&script, encoding));
    }
    survey
}

impl Survey {
    /// Returns the scripts that it runs and that have not been seen yet.
    fn script(&mut self, source: &Source, encoding: &'static Encoding) -> Vec<Source> {
        let mut scripts = Vec::new();
        for item in split(&source.text) {
            let checked = match item.kind {
                ItemKind::Sql => check_sql(item.text),
                ItemKind::Command => {
                    parse_command(item.text).map_err(Error::from).and_then(|command| {
                        self.command(command, source.folder.as_deref(), encoding)
                            .map(|script| scripts.extend(script))
                    })
                }
            };
            if let (Err(error), true) = (checked, self.failures.len() < MAX_FAILURES) {
                self.failures.push(Failure::at(error, source.place(&item)));
            }
        }
        scripts
    }

    fn command(
        &mut self,
        command: Command,
        folder: Option<&Path>,
        encoding: &'static Encoding,
    ) -> Result<Option<Source>> {
        match command {
            Command::If { action: Some(action), .. }
            | Command::ElseIf { action: Some(action), .. } => match action {
                Action::Command(command) => return self.command(*command, folder, encoding),
                Action::Sql(sql) => check_sql(&sql).map_err(Error::unplaced)?,
            },
            Command::Run { path, skip } => {
                let path = find_file(folder, &path);
                if self.note(&path) {
                    return Ok(Some(Source::read(&path, encoding)?.skipping(skip)));
                }
            }
            Command::Compile { path } => {
                return self.command(Command::Run { path, skip: 0 }, folder, encoding);
            }
            Command::Import(import) => _ = self.note(&find_file(folder, &import.path)),
            Command::Set(Setting::Other(other))
                if !bteq_commands().any(|known| other.name.is(known)) =>
            {
                assign(&mut Settings::default(), &other)?;
            }
            Command::Other(other) if is_inert(&other.name) => {}
            Command::Other(other) if other.name.is("UTILITY") => {
                if let [utility, path] = &other.arguments[..]
                    && let Ok(utility) = Utility::from_str(&utility.text, true)
                {
                    self.utility_script(utility, find_file(folder, &path.text), encoding)?;
                }
            }
            Command::Other(other) if READERS.contains(&commands::named(&other.name)?.name) => {
                other
                    .arguments
                    .iter()
                    .for_each(|argument| _ = self.note(&find_file(folder, &argument.text)));
            }
            _ => {}
        }
        Ok(None)
    }

    fn utility_script(
        &mut self,
        utility: Utility,
        path: PathBuf,
        encoding: &'static Encoding,
    ) -> Result<()> {
        let mut scripts = vec![path];
        while let Some(path) = scripts.pop() {
            if !self.note(&path) {
                continue;
            }
            let source = Source::read(&path, encoding)?;
            let found = |name: &str| find_file(source.folder.as_deref(), name);
            for file in files_read(utility, &source) {
                match file {
                    NamedFile::Script(name) => scripts.push(found(&name)),
                    NamedFile::Data(name) => _ = self.note(&found(&name)),
                }
            }
        }
        Ok(())
    }

    /// Whether it is a file that had not been noted.
    fn note(&mut self, path: &Path) -> bool {
        let new =
            path.canonicalize().ok().filter(|path| path.is_file() && !self.files.contains(path));
        new.map(|path| self.files.push(path)).is_some()
    }
}

fn check_sql(sql: &str) -> Result<()> {
    for statement in parser::parse_request(sql)?.statements {
        if let StatementKind::Session(SessionStatement::Set { name, value }) = statement.kind
            && !name.is("search_path")
        {
            Settings::default().set(name.as_str(), &value).map_err(|error| error.at(name.span))?;
        }
    }
    Ok(())
}
