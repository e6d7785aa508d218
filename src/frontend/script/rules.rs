//! Every way in which a script runs differently under the setting `strict`, which follows BTEQ.

use parser::script::Boundaries;

use crate::sql::settings::Settings;

pub(super) struct Rules {
    pub boundaries: Boundaries,
    /// The error codes that have a severity of their own, which `.SET ERRORLEVEL UNKNOWN` leaves
    /// alone.
    severities: &'static [(u32, &'static [u16])],
    /// Whether a BTEQ command that fails sets ERRORCODE and ACTIVITYCOUNT, as a request does.
    pub commands_set_status: bool,
    /// Whether the status values describe a whole repeat, and not just its last round.
    pub totals_repeats: bool,
}

/// A job that tests ERRORCODE does not miss a mistyped command, nor a record that failed before the
/// last.
const DEFAULT: Rules = Rules {
    boundaries: Boundaries::Semicolon,
    severities: &[],
    commands_set_status: true,
    totals_repeats: true,
};

const STRICT: Rules = Rules {
    boundaries: Boundaries::EndOfLine,
    severities: &[
        (0, &[2631]),
        (4, &[2580, 2667, 3534, 3666, 3737, 3747, 3803, 3804, 3805]),
        // Of BTEQ's longer list, the one that ampsim raises.
        (8, &[2644]),
    ],
    commands_set_status: false,
    totals_repeats: false,
};

impl Rules {
    pub fn of(settings: &Settings) -> &'static Self {
        if settings.strict { &STRICT } else { &DEFAULT }
    }

    pub fn severity(&self, code: u16) -> Option<u32> {
        self.severities
            .iter()
            .find(|(_, codes)| codes.contains(&code))
            .map(|(severity, _)| *severity)
    }
}
