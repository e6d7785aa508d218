//! The system and its sessions: requests, transactions, DDL, the dictionary, the query log and the
//! saved file.

pub mod ddl;
pub mod dictionary;
pub mod dispatch;
pub mod locks;
pub mod outcome;
pub mod plan_cache;
pub mod query_log;
pub mod saved;
pub mod session;
pub mod space;
pub mod statistics;
