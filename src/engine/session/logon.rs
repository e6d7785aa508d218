//! Logging on: a session's user, and the settings that it starts with.

use super::setup::QueryBands;
use super::{Session, System};
use crate::engine::dispatch::Upkeep;
use crate::error::Result;
use crate::sql::catalog::{DEFAULT_USER, SessionCatalog};
use crate::sql::settings::Settings;

impl Session {
    /// For a new session: becomes that user if there is one, and then goes to that database.
    pub(crate) fn enter(&mut self, user: &str, database: &str) -> Result<()> {
        self.become_user(user);
        self.catalog.set_default_database(database)
    }

    /// Ends the session and starts another, as this user if there is one. Settings stay, as they do
    /// in BTEQ.
    pub(crate) fn log_on(&mut self, user: &str) {
        drop(self.request("LOGOFF", Self::end_session));
        self.begin_session(user);
    }

    /// Logs off and on again as the same user, with the first settings.
    pub(crate) fn start_afresh(&mut self) {
        let user = self.catalog.user().to_owned();
        self.log_on(&user);
        self.settings = self.logon_settings();
    }

    /// Logs off, and logs on to another system.
    pub(crate) fn move_to(&mut self, system: System) {
        drop(self.request("LOGOFF", Self::end_session));
        (self.catalog, self.upkeep) =
            (SessionCatalog::new(&system.lock().catalog), Upkeep::default());
        self.system = system;
        self.begin_session(DEFAULT_USER);
    }

    fn begin_session(&mut self, user: &str) {
        let mut state = self.system.lock();
        state.sessions += 1;
        self.id = state.sessions;
        state.runtime.locks.set_name(self.id, self.name.clone());
        drop(state);
        self.become_user(user);
        (self.bands, self.suggests_statistics) = (QueryBands::default(), false);
        (self.logon, self.requests) = (self.settings.clock.now(), 0);
    }

    /// The settings that are Teradata's own belong to one logon, and so start again.
    pub(super) fn become_user(&mut self, user: &str) {
        self.catalog.set_user(user);
        let Settings { read_uncommitted, time_zone, dateform, .. } = self.logon_settings();
        self.settings.read_uncommitted = read_uncommitted;
        (self.settings.time_zone, self.settings.dateform) = (time_zone, dateform);
    }

    /// The first settings, with the user's own time zone and DATEFORM.
    pub(super) fn logon_settings(&self) -> Settings {
        let mut settings = self.initial_settings.clone();
        if let Ok(user) = self.catalog.database(self.catalog.user()) {
            settings.time_zone = user.time_zone.clone().unwrap_or(settings.time_zone);
            settings.dateform = user.dateform.unwrap_or(settings.dateform);
        }
        settings
    }
}
