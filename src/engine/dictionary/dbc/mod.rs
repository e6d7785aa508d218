//! The DBC views. The Parsing Engine makes their rows when a request reads one, at no cost in
//! blocks.
//!
//! Each has Teradata's columns in Teradata's order, and then any of ampsim's own.

mod columns;
mod constraints;
mod databases;
mod definition;
mod indexes;
mod listed;
mod objects;
mod requests;
mod rights;
mod space;
mod statistics;
mod steps;
mod system;
mod triggers;

use amp::Value;

use crate::engine::dispatch::PlanContext;
use crate::sql::bind::{SoughtColumn, VirtualTable};
use definition::Definition;
use listed::Listed;

#[derive(Clone, Copy)]
pub struct DbcView(&'static str, fn() -> Definition);

const VIEWS: &[DbcView] = &[
    DbcView("All_RI_ChildrenV", constraints::foreign_key_columns),
    DbcView("All_RI_ParentsV", constraints::foreign_key_columns),
    DbcView("AllRightsV", rights::of_users),
    DbcView("AllRoleRightsV", rights::of_roles),
    DbcView("AllSpaceV", space::all_space),
    DbcView("ChildrenV", databases::children),
    DbcView("ColumnsJQV", columns::with_view_types),
    DbcView("ColumnsQV", columns::with_view_types),
    DbcView("ColumnStatsV", statistics::on_one_column),
    DbcView("ColumnsV", columns::without_view_types),
    DbcView("DatabasesV", databases::databases),
    DbcView("DBCInfoV", system::info),
    DbcView("DBQLObjTbl", requests::objects),
    DbcView("DBQLogTbl", requests::requests),
    DbcView("DBQLSqlTbl", requests::texts),
    DbcView("DBQLStepTbl", steps::steps),
    DbcView("DiskSpaceV", space::disk_space),
    DbcView("ErrorMsgsV", system::error_messages),
    DbcView("ForeignKeysV", constraints::foreign_key_columns),
    DbcView("IndexConstraintsV", indexes::partitioning),
    DbcView("IndexStatsV", statistics::on_indexes),
    DbcView("IndicesV", indexes::indices),
    DbcView("JoinIndicesV", indexes::join_indices),
    DbcView("MultiColumnStatsV", statistics::on_several_columns),
    DbcView("PartitioningConstraintsV", indexes::partitioning),
    DbcView("QryLogObjectsV", requests::objects),
    DbcView("QryLogSQLV", requests::texts),
    DbcView("QryLogStepsV", steps::steps),
    DbcView("QryLogV", requests::requests),
    DbcView("RI_Distinct_ChildrenV", constraints::foreign_keys),
    DbcView("RI_Distinct_ParentsV", constraints::foreign_keys),
    DbcView("SessionInfoV", system::session),
    DbcView("ShowColChecksV", constraints::column_checks),
    DbcView("ShowTblChecksV", constraints::table_checks),
    DbcView("StatsV", statistics::all),
    DbcView("Table_LevelConstraintsV", constraints::table_level),
    DbcView("TableSizeV", space::table_size),
    DbcView("TableStatsV", statistics::summaries),
    DbcView("TablesV", objects::tables),
    DbcView("TriggersV", triggers::triggers),
    DbcView("UsersV", databases::users),
];

impl DbcView {
    pub fn all() -> impl Iterator<Item = Self> {
        VIEWS.iter().copied()
    }

    /// Also by its older name with no V, and with the X that limits a view to what the user may
    /// see.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|view| {
            let stem = view.name().trim_end_matches('V');
            name.split_at_checked(stem.len()).is_some_and(|(start, suffix)| {
                start.eq_ignore_ascii_case(stem)
                    && ["", "V", "X", "VX"].iter().any(|known| known.eq_ignore_ascii_case(suffix))
            })
        })
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn table(self) -> VirtualTable {
        VirtualTable { name: self.name(), columns: self.1().columns }
    }

    pub fn rows(
        self,
        context: PlanContext,
        columns: &[&str],
        sought: &[SoughtColumn],
    ) -> Vec<Vec<Value>> {
        (self.1().rows)((context, Listed::new(context.catalog, sought)), columns)
    }
}
