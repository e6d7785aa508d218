//! DBC.QryLogStepsV: the steps of the logged requests.

use super::definition::*;
use crate::engine::outcome::StepKind;
use crate::engine::query_log::{LoggedRequest, LoggedStep, QueryLog};

/// Each with its number in its request, from 1.
fn numbered(log: &QueryLog) -> impl Iterator<Item = (&LoggedRequest, u32, &LoggedStep)> {
    log.requests().flat_map(|request| {
        (1..).zip(&request.steps).map(move |(number, step)| (request, number, step))
    })
}

pub fn steps() -> Definition {
    view!(|context|
        for (request @ LoggedRequest { origin, .. }, number, step @ LoggedStep { usage, .. })
            in numbered(context.log) =>
        "ProcID": INTEGER => PARSING_ENGINE,
        "CollectTimeStamp": TIMESTAMP => origin.start,
        "QueryID": BIGINT => origin.number,
        "StepLev1Num": SMALLINT => number,
        "StepLev2Num": SMALLINT => 0,
        "StepName": text(6) => step_name(step.kind),
        "StepStartTime": TIMESTAMP => origin.start.saturating_add(step.start_us as i64),
        "StepStopTime": TIMESTAMP =>
            origin.start.saturating_add((step.start_us + usage.simulated_us) as i64),
        "ElapsedTime": FLOAT => seconds(usage.simulated_us),
        "EstProcTime": FLOAT => step.estimated_us.map(seconds),
        "EstCPUCost": FLOAT,
        "CPUTime": FLOAT => seconds(usage.cpu_us.total),
        "IOcount": FLOAT => usage.io.total,
        "EstRowCount": FLOAT => step.estimated_rows.map(|rows| rows as f64),
        "EstRowCountSkew": FLOAT,
        "EstRowCountSkewMatch": FLOAT,
        "RowCount": FLOAT => step.rows as f64,
        "RowCount2": FLOAT,
        "RowCount3": FLOAT,
        "NumOfActiveAMPs": INTEGER => count(usage.amps),
        "MaxAmpCPUTime": FLOAT => seconds(usage.cpu_us.most),
        "MaxCPUAmpNumber": INTEGER => usage.cpu_us.busiest.map(count),
        "MinAmpCPUTime": FLOAT => seconds(usage.cpu_us.least),
        "MaxAmpIO": FLOAT => usage.io.most,
        "MaxIOAmpNumber": INTEGER => usage.io.busiest.map(count),
        "MinAmpIO": FLOAT => usage.io.least,
        "SpoolUsage": BIGINT => usage.spool_bytes,
        "MaxAMPSpool": BIGINT => usage.spool.most as u64,
        "MaxSpoolAmpNumber": INTEGER => usage.spool.busiest.map(count),
        "MinAMPSpool": BIGINT => usage.spool.least as u64,
        "StepWD": INTEGER,
        "LSN": INTEGER,
        "UtilityTableID": amp::DataType::Byte(4),
        "RowsWComprColumns": FLOAT,
        "EstIOCost": FLOAT,
        "EstNetCost": FLOAT,
        "EstHRCost": FLOAT,
        "CPUTimeNorm": FLOAT => seconds(usage.cpu_us.total),
        "MaxAmpCPUTimeNorm": FLOAT => seconds(usage.cpu_us.most),
        "MaxCPUAmpNumberNorm": INTEGER => usage.cpu_us.busiest.map(count),
        "MinAmpCPUTimeNorm": FLOAT => seconds(usage.cpu_us.least),
        "NumCombinedPartitions": BIGINT,
        "NumContexts": INTEGER,
        "NumCPReferences": INTEGER,
        "StepInstance": INTEGER,
        "StepStatus": text(16),
        "DispatchSeq": INTEGER,
        "StatementNum": INTEGER,
        "TriggerKind": text(10),
        "TriggerNestingLevel": BYTEINT,
        "FragmentNum": INTEGER,
        "IOKB": FLOAT,
        "VHLogicalIO": FLOAT,
        "VHPhysIO": FLOAT,
        "VHLogicalIOKB": FLOAT,
        "VHPhysIOKB": FLOAT,
        "PhysIO": FLOAT => usage.physical_io as f64,
        "PhysIOKB": FLOAT,
        "LockDelay": FLOAT,
        "SSRReceiverCount": INTEGER,
        "DMLLoadId": INTEGER,
        "ServerByteCount": BIGINT,
        "PersistentSpool": LETTER => "F",
        "MaxNumMapAMPs": INTEGER => count(request.system_amps),
    )
}

fn step_name(kind: StepKind) -> &'static str {
    match kind {
        StepKind::Retrieve => "RET",
        StepKind::Join => "JIN",
        StepKind::Aggregate => "SUM",
        StepKind::Window => "STATFN",
        StepKind::Sample => "SAMP",
        StepKind::Insert => "INS",
        StepKind::Update => "UPD",
        StepKind::Delete => "DEL",
        StepKind::Load => "MRG",
        StepKind::Build => "CIX",
        StepKind::Rollback => "ABT",
    }
}
