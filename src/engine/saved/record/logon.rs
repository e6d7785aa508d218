//! What a user's sessions start with. It follows the user's record, in all but the earliest files.

use amp::SessionZone;
use bincode::de::Decoder;
use bincode::error::DecodeError;
use bincode::{Decode, Encode};

use crate::sql::catalog::Database;
use crate::sql::settings::DateForm;

#[derive(Default, Encode)]
pub struct LogonRecord {
    time_zone: Option<String>,
    has_integer_dates: Option<bool>,
}

impl<Context> Decode<Context> for LogonRecord {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        match Decode::decode(decoder) {
            Ok((time_zone, has_integer_dates)) => Ok(Self { time_zone, has_integer_dates }),
            Err(DecodeError::UnexpectedEnd { .. }) => Ok(Self::default()),
            Err(error) => Err(error),
        }
    }
}

impl LogonRecord {
    pub fn of(user: &Database) -> Self {
        Self {
            time_zone: user.time_zone.as_ref().map(|zone| zone.name().to_owned()),
            has_integer_dates: user.dateform.map(|form| form == DateForm::Integer),
        }
    }

    pub fn apply_to(self, user: &mut Database) {
        let form = |is_integer| if is_integer { DateForm::Integer } else { DateForm::Ansi };
        user.time_zone = self.time_zone.as_deref().and_then(SessionZone::named);
        user.dateform = self.has_integer_dates.map(form);
    }
}
