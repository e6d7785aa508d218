//! The DBC views of the release, its errors and the session.

use amp::temporal::{MICROS_PER_DAY, MICROS_PER_SECOND};
use amp::{DataType, SessionMode};

use super::definition::*;

const VERSION: &str = concat!("ampsim ", env!("CARGO_PKG_VERSION"));

pub fn info() -> Definition {
    view!(|_context| for (key, data) in [
        ("LANGUAGE SUPPORT MODE", "Standard"), ("RELEASE", VERSION), ("VERSION", VERSION),
    ] =>
        "InfoKey": text(30) => key,
        "InfoData": text(16_384) => data,
    )
}

pub fn error_messages() -> Definition {
    view!(|_context| for code in amp::Code::ALL =>
        "ErrorCode": INTEGER => u32::from(code.number()),
        "ErrorText": text(255) => code.meaning(),
    )
}

/// The time of day as the number HHMMSS.
fn clock_number(time_us: i64) -> f64 {
    let second = time_us.rem_euclid(MICROS_PER_DAY) / MICROS_PER_SECOND;
    (second / 3600 * 10_000 + second / 60 % 60 * 100 + second % 60) as f64
}

pub fn session() -> Definition {
    view!(|context| for origin in [context.statement.origin] =>
        "UserName": name() => &*origin.user,
        "AccountName": name() => ACCOUNT,
        "SessionNo": INTEGER => origin.session,
        "DefaultDataBase": name() => context.catalog.default_database(),
        "IFPNo": INTEGER => PARSING_ENGINE,
        "Partition": text(16) => "DBC/SQL",
        "LogicalHostId": SMALLINT => HOST,
        "HostNo": SMALLINT => HOST,
        "CurrentCollation": LETTER => "A",
        "LogonDate": DATE => origin.logon.div_euclid(MICROS_PER_DAY),
        "LogonTime": FLOAT => clock_number(origin.logon),
        "LogonSequenceNo": DataType::Byte(4),
        "LogonSource": name(),
        "ExpiredPassword": LETTER => "N",
        "TwoPCMode": LETTER => "N",
        "Transaction_Mode": LETTER => if origin.mode == SessionMode::Ansi { "A" } else { "T" },
        "CurrentRole": name(),
        "ProfileName": name(),
        "LogonAcct": name() => ACCOUNT,
        "LDAP": LETTER => "N",
        "AuditTrailId": name() => &*origin.user,
        "CurIsolationLevel": CODE => "SR",
        "QueryBand": SQL => origin.band.as_deref(),
        "ProxyUser": name(),
        "ProxyCurRole": name(),
        "TemporalQualifier": text(1024),
        "CalendarName": name(),
        "ExtendedLogonSource": text(2048),
        "ClientIpAddress": text(45),
        "ClientProgramName": text(1024),
        "ClientSystemUserId": text(1024),
        "ClientConnectionType": BYTEINT,
        "ClientOsName": text(1024),
        "ClientProcThreadId": text(1024),
        "ClientTcpPortNumber": INTEGER,
        "ClientTdHostName": text(1024),
        "ServerIpAddrByClient": text(45),
        "ServerPortByClient": INTEGER,
    )
}
