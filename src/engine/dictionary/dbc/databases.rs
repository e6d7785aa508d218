//! The DBC views of databases and users.

use super::definition::*;
use crate::engine::dictionary::codes::protection;
use crate::sql::catalog::{Catalog, DBC, Database};
use crate::sql::settings::DateForm;

pub fn databases() -> Definition {
    view!(|context, listed| for database in listed.databases() =>
        "DatabaseName": name() => database.name.as_str(),
        "CreatorName": name() => database.authors.creator(context.catalog),
        "OwnerName": name() => database.owner.as_str(),
        "AccountName": name() => ACCOUNT,
        "ProtectionType": LETTER => protection(database.fallback),
        "JournalFlag": CODE => "NN",
        "PermSpace": BIGINT => database.perm_bytes,
        "SpoolSpace": BIGINT => database.spool_bytes,
        "TempSpace": BIGINT => database.temporary_bytes,
        "CommentString": text(255) => database.comment.as_deref(),
        "CreateTimeStamp": TIMESTAMP_0,
        "LastAlterName": name() => database.authors.last_alterer(context.catalog),
        "LastAlterTimeStamp": TIMESTAMP_0,
        "DBKind": LETTER => if database.is_user { "U" } else { "D" },
        "AccessCount": BIGINT,
        "LastAccessTimeStamp": TIMESTAMP_0,
        "DefaultMapName": name(),
        "MapOverride": LETTER,
    )
}

pub fn users() -> Definition {
    view!(|context, listed| for user
        in listed.by("UserName", "").databases().filter(|database| database.is_user) =>
        "UserName": name() => user.name.as_str(),
        "CreatorName": name() => user.authors.creator(context.catalog),
        "PasswordLastModDate": DATE,
        "PasswordLastModTime": FLOAT,
        "OwnerName": name() => user.owner.as_str(),
        "PermSpace": BIGINT => user.perm_bytes,
        "SpoolSpace": BIGINT => user.spool_bytes,
        "TempSpace": BIGINT => user.temporary_bytes,
        "ProtectionType": LETTER => protection(user.fallback),
        "JournalFlag": CODE => "NN",
        "StartupString": text(255),
        "DefaultAccount": name() => ACCOUNT,
        "DefaultDataBase": name() => user.default_database.as_deref(),
        "CommentString": text(255) => user.comment.as_deref(),
        "DefaultCollation": LETTER,
        "PasswordChgDate": DATE,
        "LockedDate": DATE,
        "LockedTime": INTEGER,
        "LockedCount": BYTEINT,
        "TimeZoneHour": BYTEINT => offset_minutes(user).map(|minutes| minutes / 60),
        "TimeZoneMinute": BYTEINT => offset_minutes(user).map(|minutes| minutes % 60),
        "DefaultDateForm": LETTER =>
            user.dateform.map(|form| if form == DateForm::Integer { "I" } else { "A" }),
        "CreateTimeStamp": TIMESTAMP_0,
        "LastAlterName": name() => user.authors.last_alterer(context.catalog),
        "LastAlterTimeStamp": TIMESTAMP_0,
        "DefaultCharType": SMALLINT,
        "RoleName": name(),
        "ProfileName": name(),
        "AccessCount": BIGINT,
        "LastAccessTimeStamp": TIMESTAMP_0,
        "ExportDefinitionName": name(),
        "ExportWidthRuleSet": amp::DataType::Byte(20),
        "DefaultMapName": name(),
        "MapOverride": LETTER,
    )
}

/// `None` unless the user's time zone is a fixed offset.
fn offset_minutes(user: &Database) -> Option<i64> {
    let name = user.time_zone.as_ref()?.name();
    let (hours, minutes) = name.trim_start_matches(['-', '+']).split_once(':')?;
    let minutes = hours.parse::<i64>().ok()? * 60 + minutes.parse::<i64>().ok()?;
    Some(if name.starts_with('-') { -minutes } else { minutes })
}

/// Each database with each of its owners, however far above it.
pub fn children() -> Definition {
    view!(|context| for (child, owner) in context.catalog.databases()
            .flat_map(|child| owners(context.catalog, child).map(move |owner| (child, owner))) =>
        "Child": name() => child.name.as_str(),
        "Parent": name() => owner.name.as_str(),
    )
}

/// The nearest first. DBC owns itself, and is the last.
fn owners<'a>(catalog: &'a Catalog, database: &'a Database) -> impl Iterator<Item = &'a Database> {
    let owner =
        |owned: &&Database| catalog.database(&owned.owner).ok().filter(|_| owned.name != DBC);
    std::iter::successors(Some(database), owner).skip(1)
}
