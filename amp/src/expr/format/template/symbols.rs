//! The separators and currency symbols of a number template, which a third argument may set.

use crate::expr::format::phrase::take;

const MAX_CURRENCY_CHARACTERS: usize = 10;

/// What the elements D, G, L, U and C stand for.
#[derive(Clone, Debug)]
pub struct Symbols {
    pub point: char,
    pub group: char,
    pub currency: String,
    pub dual_currency: String,
    pub iso_currency: String,
}

impl Symbols {
    /// Reads settings such as `NLS_NUMERIC_CHARACTERS = ',.' NLS_CURRENCY = 'kr'`. The prefix
    /// `NLS_` is optional, and what is not set is as in the United States.
    pub fn parse(settings: &str) -> Option<Symbols> {
        let mut symbols = Symbols {
            point: '.',
            group: ',',
            currency: "$".into(),
            dual_currency: "$".into(),
            iso_currency: "USD".into(),
        };
        let mut rest = settings.trim();
        while !rest.is_empty() {
            take(&mut rest, "NLS_");
            let (name, after) = rest.split_once('=')?;
            let (value, after) = after.trim_start().strip_prefix('\'')?.split_once('\'')?;
            symbols.set(name.trim_end(), value)?;
            rest = after.trim_start();
        }
        Some(symbols)
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let characters: Vec<char> = value.chars().take(MAX_CURRENCY_CHARACTERS + 1).collect();
        let currency = match name.to_ascii_uppercase().as_str() {
            "NUMERIC_CHARACTERS" => {
                let [point, group] = characters[..] else { return None };
                let is_separator =
                    |symbol: char| !symbol.is_ascii_digit() && !"+-<>".contains(symbol);
                (self.point, self.group) = (point, group);
                return (point != group && is_separator(point) && is_separator(group))
                    .then_some(());
            }
            "CURRENCY" => &mut self.currency,
            "DUAL_CURRENCY" => &mut self.dual_currency,
            "ISO_CURRENCY" => &mut self.iso_currency,
            _ => return None,
        };
        *currency = value.into();
        (characters.len() <= MAX_CURRENCY_CHARACTERS).then_some(())
    }
}
