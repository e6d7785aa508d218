//! The DBC views of privileges.

use super::definition::*;
use crate::sql::catalog::{Object, Right};

/// What stands in `ColumnName` for a privilege on a whole object.
const ALL_COLUMNS: &str = "All";

fn granted(listed: Listed<'_>) -> impl Iterator<Item = (&Object, &Right)> {
    listed.objects().flat_map(|object| object.rights().iter().map(move |right| (object, right)))
}

pub fn of_users() -> Definition {
    view!(|_, listed| for (object, right) in granted(listed) =>
        "UserName": name() => right.grantee.as_str(),
        "DatabaseName": name() => object.database(),
        "TableName": name() => object.name(),
        "ColumnName": name() => ALL_COLUMNS,
        "AccessRight": CODE => right.code.as_str(),
        "GrantAuthority": LETTER => flag(right.is_grantable),
        "GrantorName": name() => right.grantor.as_str(),
        "AllnessFlag": LETTER => "N",
        "CreatorName": name() => right.grantor.as_str(),
        "CreateTimeStamp": TIMESTAMP_0,
    )
}

/// No role can be created, so none has a privilege.
pub fn of_roles() -> Definition {
    view!(|_context| for role in std::iter::empty::<&str>() =>
        "RoleName": name() => role,
        "DatabaseName": name(),
        "TableName": name(),
        "ColumnName": name(),
        "AccessRight": CODE,
        "GrantorName": name(),
        "CreateTimeStamp": TIMESTAMP_0,
    )
}
