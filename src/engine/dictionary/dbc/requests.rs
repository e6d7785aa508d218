//! The DBC views of the logged requests. Times are in seconds, and are the model's, not the wall
//! clock's.

use amp::{DataType, IntervalField, IntervalType, SessionMode};

use super::definition::*;
use crate::engine::outcome::ObjectUse;
use crate::engine::outcome::StatementKind;
use crate::engine::query_log::LoggedRequest;
use crate::error::Code;

const ID: DataType = DataType::Byte(4);
const DURATION: DataType = DataType::Interval(IntervalType {
    start: IntervalField::Hour,
    end: IntervalField::Second,
    precision: 4,
    fraction: 6,
});

fn statement_group(kind: StatementKind) -> &'static str {
    use StatementKind::*;
    match kind {
        Select => "Select",
        Insert | Update | Delete | Merge => "DML",
        CreateTable | CreateIndex | CreateView | ReplaceView | CreateMacro | ReplaceMacro
        | CreateDatabase | CreateUser | CreateProcedure | ReplaceProcedure | CreateFunction
        | ReplaceFunction | CreateTrigger | ReplaceTrigger => "DDL Create",
        AlterTable | DropTable | DropIndex | DropView | DropMacro | ModifyDatabase
        | DeleteDatabase | DropDatabase | Rename | DropProcedure | DropFunction | DropTrigger
        | AlterRoutine => "DDL Alter",
        _ => "Other",
    }
}

fn end(request: &LoggedRequest) -> i64 {
    request.origin.start.saturating_add(request.usage.simulated_us as i64)
}

/// All AMPs are alike, so a normalised CPU time is the plain one.
pub fn requests() -> Definition {
    view!(|context| for request @ LoggedRequest { origin, usage, steps, error, .. }
        in context.log.requests() =>
        "ProcID": INTEGER => PARSING_ENGINE,
        "CollectTimeStamp": TIMESTAMP => origin.start,
        "QueryID": BIGINT => origin.number,
        "UserID": ID,
        "UserName": name() => &*origin.user,
        "DefaultDatabase": name() => &*origin.database,
        "AcctString": name() => ACCOUNT,
        "ExpandAcctString": name() => ACCOUNT,
        "SessionID": INTEGER => origin.session,
        "LogicalHostID": SMALLINT => HOST,
        "RequestNum": INTEGER => origin.number_in_session,
        "InternalRequestNum": INTEGER => origin.number_in_session,
        "TxnUniq": ID,
        "LockLevel": text(10),
        "LogonDateTime": TIMESTAMP => origin.logon,
        "AcctStringTime": FLOAT,
        "AcctStringHour": SMALLINT,
        "AcctStringDate": DATE,
        "LogonSource": name(),
        "AppID": text(30) => "AMPSIM",
        "ClientID": text(30),
        "ClientAddr": text(45),
        "QueryBand": SQL => origin.band.as_deref(),
        "ProfileID": ID,
        "ProfileName": name(),
        "StartTime": TIMESTAMP => origin.start,
        "FirstStepTime": TIMESTAMP => origin.start,
        "FirstRespTime": TIMESTAMP => end(request),
        "ElapsedTime": DURATION => end(request) - origin.start,
        "LastStateChange": TIMESTAMP,
        "NumSteps": INTEGER => count(request.step_count),
        "NumStepswPar": SMALLINT => 0,
        "MaxStepsInPar": SMALLINT => 0,
        "NumResultRows": FLOAT => request.activity_count as f64,
        "NumResultOneMBRows": FLOAT,
        "MaxOneMBRowSize": INTEGER,
        "TotalIOCount": FLOAT => usage.io.total,
        "AMPCPUTime": FLOAT => seconds(usage.cpu_us.total),
        "ParserCPUTime": FLOAT => seconds(request.parser_cpu_us),
        "UtilityByteCount": BIGINT,
        "UtilityRowCount": FLOAT,
        "ErrorCode": INTEGER => error.as_ref().map_or(0, |error| u32::from(error.code())),
        "ErrorText": SQL => error.as_ref().map(|error| error.message()),
        "WarningOnly": LETTER,
        "AbortFlag": LETTER =>
            if error.as_ref().is_some_and(|error| error.is(Code::Cancelled)) { "T" } else { "F" },
        "CacheFlag": LETTER,
        "StatementType": text(30) => request.kind.map(|kind| kind.name()),
        "StatementGroup": name() => request.kind.map(statement_group),
        "QueryText": text(10_000) => &*request.text,
        "NumOfActiveAMPs": INTEGER => count(usage.amps),
        "MaxAMPCPUTime": FLOAT => seconds(usage.cpu_us.most),
        "MaxCPUAmpNumber": INTEGER => usage.cpu_us.busiest.map(count),
        "MinAmpCPUTime": FLOAT => seconds(usage.cpu_us.least),
        "MaxAmpIO": FLOAT => usage.io.most,
        "MaxIOAmpNumber": INTEGER => usage.io.busiest.map(count),
        "MinAmpIO": FLOAT => usage.io.least,
        "SpoolUsage": BIGINT => usage.spool_bytes,
        "LSN": INTEGER,
        "WDID": INTEGER,
        "OpEnvID": INTEGER,
        "SysConID": INTEGER,
        "NoClassification": LETTER,
        "WDOverride": LETTER,
        "ResponseTimeMet": LETTER,
        "ExceptionValue": INTEGER,
        "FinalWDID": INTEGER,
        "TDWMEstMaxRows": FLOAT,
        "TDWMEstLastRows": FLOAT,
        "TDWMEstTotalTime": FLOAT,
        "TDWMAllAmpFlag": LETTER,
        "TDWMConfLevelUsed": LETTER,
        "TDWMRuleID": INTEGER,
        "EstResultRows": FLOAT =>
            steps.last().and_then(|step| step.estimated_rows).map(|rows| rows as f64),
        "EstProcTime": FLOAT => seconds(steps.iter().filter_map(|step| step.estimated_us).sum()),
        "EstMaxRowCount": FLOAT =>
            steps.iter().filter_map(|step| step.estimated_rows).max().map(|rows| rows as f64),
        "TDWMEstMemUsage": FLOAT,
        "AMPCPUTimeNorm": FLOAT => seconds(usage.cpu_us.total),
        "ParserCPUTimeNorm": FLOAT => seconds(request.parser_cpu_us),
        "MaxAMPCPUTimeNorm": FLOAT => seconds(usage.cpu_us.most),
        "MaxCPUAmpNumberNorm": INTEGER => usage.cpu_us.busiest.map(count),
        "MinAmpCPUTimeNorm": FLOAT => seconds(usage.cpu_us.least),
        "ParserExpReq": FLOAT,
        "ProxyUser": name(),
        "ProxyUserID": ID,
        "ProxyRole": name(),
        "SessionTemporalQualifier": text(1024),
        "CalendarName": name(),
        "SessionWDID": INTEGER,
        "DataCollectAlg": BYTEINT,
        "CallNestingLevel": BYTEINT,
        "NumRequestCtx": BYTEINT,
        "KeepFlag": LETTER,
        "QueryRedriven": LETTER => "N",
        "ReDriveKind": text(10),
        "CPUDecayLevel": SMALLINT,
        "IODecayLevel": SMALLINT,
        "TacticalCPUException": INTEGER,
        "TacticalIOException": INTEGER,
        "SeqRespTime": FLOAT => seconds(usage.simulated_us),
        "ReqIOKB": FLOAT,
        "ReqPhysIO": FLOAT => usage.physical_io as f64,
        "ReqPhysIOKB": FLOAT,
        "VHLogicalIO": FLOAT,
        "VHPhysIO": FLOAT,
        "VHLogicalIOKB": FLOAT,
        "VHPhysIOKB": FLOAT,
        "LockDelay": FLOAT,
        "CheckpointNum": FLOAT,
        "UnityTime": FLOAT,
        "UtilityInfoAvailable": LETTER => "N",
        "UnitySQL": LETTER,
        "ThrottleBypassed": LETTER,
        "FlexThrottle": LETTER,
        "IterationCount": INTEGER,
        "TTGranularity": text(30),
        "MaxStepMemory": FLOAT => usage.peak_memory_bytes as f64 / f64::from(1 << 20),
        "TotalServerByteCount": BIGINT,
        "TxnMode": text(10) => if origin.mode == SessionMode::Ansi { "ANSI" } else { "BTET" },
        "RequestMode": text(5) => "Exec",
        "DBQLStatus": INTEGER,
        "NumFragments": INTEGER,
        "LastRespTime": TIMESTAMP => end(request),
        "DelayTime": FLOAT,
        "WDDelayTime": FLOAT,
        "Statements": INTEGER => error.is_none().then_some(count(request.statements)),
        "DisCPUTime": FLOAT,
        "DisCPUTimeNorm": FLOAT,
        "EstMaxStepTime": FLOAT =>
            steps.iter().filter_map(|step| step.estimated_us).reduce(f64::max).map(seconds),
        "ParamQuery": LETTER,
        "RemoteQuery": LETTER => "F",
        "PersistentSpool": BIGINT => 0,
        "MinRespHoldTime": FLOAT => 0.0,
        "TotalFirstRespTime": FLOAT => seconds(usage.simulated_us),
        "WDName": name(),
        "FinalWDName": name(),
        "OpEnvName": name(),
        "SysConName": name(),
        "MaxNumMapAMPs": INTEGER => count(request.system_amps),
        "MinNumMapAMPs": INTEGER => count(request.system_amps),
        "SysDefNumMapAMPs": INTEGER => count(request.system_amps),
        "UsedIota": FLOAT,
        "ImpactSpool": BIGINT,
        "AutoDBAData": LETTER,
        "FeatureUsage": DataType::VarByte(256),
        "ReqMaxSpool": BIGINT,
        "NumAmpsImpacted": INTEGER,
        "NumJoinSteps": INTEGER => count(request.join_steps),
        "NumSumSteps": INTEGER => count(request.aggregate_steps),
        // The rest are ampsim's own.
        "ReadRequests": BIGINT => usage.read_requests,
        "PeakMemory": BIGINT => usage.peak_memory_bytes,
    )
}

pub fn texts() -> Definition {
    view!(|context| for request in context.log.requests() =>
        "ProcID": INTEGER => PARSING_ENGINE,
        "CollectTimeStamp": TIMESTAMP => request.origin.start,
        "QueryID": BIGINT => request.origin.number,
        "SqlRowNo": INTEGER => 1,
        "SqlTextInfo": text(31_000) => &*request.text,
    )
}

pub fn objects() -> Definition {
    view!(|context| for (origin, ObjectUse { object, uses }) in context.log.requests()
            .flat_map(|request| {
                request.objects.iter().map(move |object| (&request.origin, object))
            }) =>
        "ProcID": INTEGER => PARSING_ENGINE,
        "CollectTimeStamp": TIMESTAMP => origin.start,
        "QueryID": BIGINT => origin.number,
        "ObjectDatabaseName": name() => object.database(),
        "ObjectTableName": name() => object.name(),
        "ObjectColumnName": name(),
        "ObjectID": ID,
        "ObjectNum": INTEGER => 0,
        "ObjectType": DataType::char(3) => if object.as_table().is_some() { "Tab" } else { "Viw" },
        "FreqofUse": INTEGER => *uses,
        "TypeofUse": SMALLINT,
    )
}
