//! The passwords of dot commands.

use std::ops::Range;

use super::statements::Statement;
use super::values::quoted_length;
use super::{Finder, is_near, is_one_of};
use crate::script::line_command::{LineCommand, first_word};
use crate::script::split::password_line_length;

/// All that follows one of these is a credential.
const CREDENTIAL_COMMANDS: &str = "LOGDATA CONNECTSTRING";

/// Whether the command of this name, which may be misspelt, is given a password.
pub(in crate::script) fn takes_password(name: &str) -> bool {
    is_near(name, "LOGON", 1) || is_one_of(name, CREDENTIAL_COMMANDS)
}

impl Finder<'_> {
    pub(super) fn in_command(&mut self, command: Range<usize>) {
        let written = &self.text[command.clone()];
        let start = command.start + action_offset(written);
        let action = &self.text[start..command.end];
        if takes_password(first_word(action)) {
            self.logon(start..self.text.len());
        } else {
            let is_request = start > command.start && !action.starts_with(['.', '=']);
            let statement = if is_request { Statement::Unread } else { Statement::Other };
            self.in_sql(start..command.end, statement);
        }
    }

    /// `place` starts with a command that takes a password.
    pub(super) fn logon(&mut self, place: Range<usize>) {
        let text = &self.text[place.clone()];
        let (name, command) = (first_word(text), LineCommand::scan(text));
        let written = command.uncommented(&text[..command.length]);
        let after_name = usize::from(text.starts_with('.')) + name.len();
        let arguments = written.get(after_name..).unwrap_or_default();
        let password = match arguments.split_once(',') {
            _ if is_one_of(name, CREDENTIAL_COMMANDS) => arguments,
            Some((_, password)) => password,
            None => after_user(arguments),
        };
        let start = written.len() - password.trim_start().len();
        if start < written.len() {
            let quoted_end = start + quoted_length(&text[start..]).unwrap_or(0);
            let end = written.len().max(quoted_end);
            self.masks.push((place.start + start..place.start + end, '*'));
        } else if !arguments.contains(',') {
            let line_break = command.end + usize::from(text[command.end..].starts_with(';'));
            let start = place.start + line_break;
            self.masks.push((start..start + password_line_length(&text[line_break..]), '*'));
        }
    }
}

/// Where the action of an `.IF` starts, even if the condition cannot be read. Any other command is
/// its own action.
fn action_offset(command: &str) -> usize {
    let is_condition = |text| is_one_of(first_word(text), "IF ELSEIF");
    if !is_condition(command) {
        return 0;
    }
    let uncommented = LineCommand::scan(command).uncommented(command);
    let (mut offset, mut follows_then) = (0, false);
    for piece in uncommented.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        if !word.is_empty() {
            if (follows_then || word.starts_with('.')) && !is_condition(word) {
                return offset;
            }
            follows_then = word.eq_ignore_ascii_case("THEN");
        }
        offset += piece.len();
    }
    0
}

/// What follows `[host/]user`, where the comma was forgotten.
fn after_user(arguments: &str) -> &str {
    let is_host = |host: &str| !host.trim().contains(char::is_whitespace);
    let user = match arguments.split_once('/') {
        Some((host, user)) if is_host(host) => user,
        _ => arguments,
    };
    user.trim_start().split_once(char::is_whitespace).map_or("", |(_, rest)| rest)
}
