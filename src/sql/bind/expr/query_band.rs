//! GetQueryBand and GetQueryBandValue, which read the labels that SET QUERY_BAND has given.

use amp::Value;

use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::plan::Scalar;

const TRANSACTION_MARK: &str = "=T>";
const SESSION_MARK: &str = "=S>";

impl Binder<'_> {
    /// `None` if the call is of neither function.
    pub(super) fn query_band_function(
        &self,
        name: &str,
        args: &[Scalar],
    ) -> Result<Option<Scalar>> {
        let band = self.context.query_band;
        let text = match args {
            [] if name.eq_ignore_ascii_case("GETQUERYBAND") => band,
            [scope, key] if name.eq_ignore_ascii_case("GETQUERYBANDVALUE") => {
                let mark = match scope.as_constant().and_then(Value::as_int) {
                    Some(0) => None,
                    Some(1) => Some(TRANSACTION_MARK),
                    Some(2) => Some(SESSION_MARK),
                    _ => return Err(Error::unsupported("A query band other than 0, 1 or 2")),
                };
                let Some(Value::Text(key)) = key.as_constant() else {
                    return Err(Error::unsupported("GetQueryBandValue of a computed name"));
                };
                value_in(band, mark, key.trim())
            }
            _ => return Ok(None),
        };
        if self.in_definition {
            return Err(Error::unsupported("The query band in the definition of a table"));
        }
        Ok(Some(self.text(text)))
    }
}

/// The first value of that name, under the mark if one is given. It is empty if there is none.
fn value_in<'a>(band: &'a str, wanted_mark: Option<&str>, key: &str) -> &'a str {
    let mut mark = "";
    for mut pair in band.split(';').map(str::trim) {
        for known in [TRANSACTION_MARK, SESSION_MARK] {
            if let Some(rest) = pair.strip_prefix(known) {
                (mark, pair) = (known, rest.trim());
            }
        }
        if let Some((name, value)) = pair.split_once('=')
            && name.eq_ignore_ascii_case(key)
            && wanted_mark.is_none_or(|wanted| wanted == mark)
        {
            return value;
        }
    }
    ""
}
