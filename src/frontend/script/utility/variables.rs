//! The variables of MultiLoad's and FastExport's scripts: where their values come from, and the
//! expressions and conditions that use them.

use super::words::Words;
use super::{Job, Utility};
use crate::error::{Error, Result};
use crate::frontend::script::Source;

impl Job<'_, '_> {
    pub(super) fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.insert(name.to_uppercase(), value.to_string());
    }

    pub(super) fn set_system_variables(&mut self) -> Result<()> {
        let now = jiff::Timestamp::from_microsecond(self.shell.session.settings.clock.now());
        let now = now.map_err(Error::internal)?;
        let formats = [
            ("SYSDATE", "%y/%m/%d"),
            ("SYSDATE4", "%Y/%m/%d"),
            ("SYSTIME", "%H:%M:%S"),
            ("SYSDAY", "%^a"),
        ];
        formats.into_iter().for_each(|(name, format)| self.set(name, now.strftime(format)));
        self.set("SYSRC", 0);
        self.set("SYSOS", "UNIX");
        Ok(())
    }

    /// `&NAME`, with any dot after it, becomes its value, even in quotes. `&&` is `&`.
    pub(super) fn substituted(&self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while self.utility != Utility::FastLoad
            && let Some((before, after)) = rest.split_once('&')
        {
            let length = after.find(|c: char| !c.is_alphanumeric() && c != '_');
            let (name, after_name) = after.split_at(length.unwrap_or(after.len()));
            let (value, skipped) = match self.variables.get(&name.to_uppercase()) {
                Some(value) => (value.as_str(), after_name.strip_prefix('.').unwrap_or(after_name)),
                None => ("&", after.strip_prefix('&').unwrap_or(after)),
            };
            result.extend([before, value]);
            rest = skipped;
        }
        result + rest
    }

    /// A quoted text is not sent as a request, since it may be a password.
    pub(super) fn evaluate(&mut self, expression: &str) -> Result<String> {
        let mut words = Words::new(expression);
        let (is_quoted, text) = (words.is_at_quote(), words.text());
        if is_quoted && words.is_empty() && !expression.contains("||") {
            return Ok(text);
        }
        let outcome = self.shell.session.execute(&format!("SELECT {expression}")).into_result()?;
        let value = outcome.rows().flatten().next();
        Ok(value.map(|cell| cell.to_string()).unwrap_or_default())
    }

    pub(super) fn holds(&mut self, condition: &str) -> Result<bool> {
        if let Ok(number) = condition.parse::<i64>() {
            return Ok(number != 0);
        }
        Ok(self.evaluate(&format!("CASE WHEN {condition} THEN 1 ELSE 0 END"))? == "1")
    }

    /// `.ACCEPT a, b FROM FILE name` takes the words of the file's first line.
    pub(super) fn accept(&mut self, words: &mut Words) -> Result<()> {
        let names = words.until("FROM FILE ENV ENVIRONMENT");
        words.eat("FROM");
        if !words.eat("FILE") {
            return Err(Error::unsupported(".ACCEPT from the environment").with_hint("Use --var."));
        }
        let path = self.shell.find_file(&words.text());
        let file = Source::read_verbatim(&path, self.shell.encoding)?;
        let mut values = Words::new(file.text.lines().next().unwrap_or_default());
        for name in names.split(',') {
            if values.is_empty() {
                return Err(Error::syntax(format!("{} has no value for {name}", file.name)));
            }
            self.set(name.trim(), values.text());
        }
        Ok(())
    }
}
