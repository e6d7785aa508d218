//! ALTER TABLE.

use super::Parser;
use super::column::typed;
use crate::ast::{
    AlterAction, AlterTable, ColumnChange, ColumnDefault, ColumnGroup, ColumnOptions, Definition,
    Ident, ModifyPrimaryIndex, ObjectKind, RangeChange, Rename, TableOptions,
};
use crate::error::Parsed;
use crate::{Feature, Spelling};

impl Parser<'_> {
    pub fn alter(&mut self) -> Parsed<Definition> {
        self.advance();
        if !self.eat("TABLE") {
            self.refuse(&[("SYSTEM", Feature::Administration), ("USER", Feature::Administration)])?;
            return Err(self.unknown_object("TABLE"));
        }
        let if_exists = self.eat_foreign("IF EXISTS");
        self.eat_foreign("ONLY");
        let name = self.object_name()?;
        if self.eat("RENAME TO") {
            let rename =
                Rename { kind: ObjectKind::Table, from: name, to: self.object_name()?, if_exists };
            let (from, to) = (rename.from.span(), rename.to.span());
            self.note(Spelling::RenameInAlter { from, to }, from.to(to));
            return Ok(Definition::Rename(Box::new(rename)));
        }
        let mut alter =
            AlterTable { name, if_exists, options: TableOptions::default(), actions: Vec::new() };
        loop {
            self.eat(",");
            if !self.table_option(&mut alter.options)? {
                self.alter_action(&mut alter.actions)?;
            }
            if self.at_statement_end() {
                return Ok(Definition::AlterTable(Box::new(alter)));
            }
        }
    }

    fn alter_action(&mut self, actions: &mut Vec<AlterAction>) -> Parsed<()> {
        self.refuse(&[
            ("SET DOWN", Feature::Administration),
            ("RESET DOWN", Feature::Administration),
            ("FROM TIME ZONE", Feature::Administration),
            ("DROP INCONSISTENT REFERENCES", Feature::Administration),
            ("REVALIDATE", Feature::AlterPartitions),
            ("ADD PERIOD FOR", Feature::Temporal),
            ("ADD NORMALIZE", Feature::Normalize),
            ("OWNER TO", Feature::Administration),
        ])?;
        if self.eat("MODIFY") {
            return self.modify_action(actions);
        }
        if !self.at_range_change() && self.eat("ADD") {
            return self.add_action(actions);
        }
        actions.push(if self.at_range_change() {
            AlterAction::ChangeRanges(self.range_change()?)
        } else if self.eat("TO CURRENT") {
            AlterAction::ToCurrent
        } else if self.eat("WITH DELETE") {
            AlterAction::Evict { into: None }
        } else if self.eat_pattern("WITH INSERT|INS INTO?") {
            AlterAction::Evict { into: Some(self.object_name()?) }
        } else if self.eat("DROP") {
            self.drop_action()?
        } else if self.eat("RENAME") {
            self.eat_foreign("COLUMN");
            let from = self.name()?;
            self.expect_to()?;
            AlterAction::RenameColumn { from, to: self.name()? }
        } else if self.eat_pattern("ALTER COLUMN?") {
            let change = self.alter_column()?;
            self.note(
                Spelling::AlterColumn { column: change.name.span },
                self.since(change.name.span),
            );
            AlterAction::ChangeColumn(change)
        } else {
            return Err(self.expected("ADD, DROP, RENAME, MODIFY or a table option"));
        });
        Ok(())
    }

    /// A check is modified by dropping it and adding the new one.
    fn modify_action(&mut self, actions: &mut Vec<AlterAction>) -> Parsed<()> {
        if self.at("CONSTRAINT") || self.at("CHECK") || self.ahead(1).text == "CHECK" {
            let column = if self.at_constraint() { None } else { Some(self.name()?) };
            let constraint = self.constraint(column.as_ref())?;
            actions.push(match constraint.name.clone() {
                Some(name) => AlterAction::DropConstraint { name, if_exists: false },
                None => AlterAction::DropChecks { column },
            });
            actions.push(AlterAction::AddConstraint(constraint));
        } else if !self.at_range_change() {
            actions.push(AlterAction::ModifyPrimaryIndex(self.modify_primary_index()?));
        }
        Ok(())
    }

    fn at_range_change(&self) -> bool {
        matches!(self.peek(), "ADD" | "DROP")
            && (self.ahead(1).text == "RANGE" || self.ahead(1).text.starts_with("RANGE#L"))
            && matches!(self.ahead(2).text, "BETWEEN" | "WHERE")
    }

    fn range_change(&mut self) -> Parsed<RangeChange> {
        let drops = self.take(self.at("DROP"));
        let level = self.peek().strip_prefix("RANGE#L").map_or(Ok(1), str::parse);
        let level = level.map_err(|_| self.expected("RANGE, or RANGE#L and a level"))?;
        self.advance();
        self.refuse(&[("WHERE", Feature::AlterPartitions)])?;
        self.expect("BETWEEN")?;
        let start = self.span();
        self.ranges()?;
        Ok(RangeChange { drops, level, ranges: self.since(start) })
    }

    fn add_action(&mut self, actions: &mut Vec<AlterAction>) -> Parsed<()> {
        if self.at_constraint() {
            actions.push(AlterAction::AddConstraint(self.constraint(None)?));
            return Ok(());
        }
        let (start, is_group) = (self.span(), self.at_column_group());
        let group = if is_group {
            self.column_group(|parser| {
                parser.parenthesised_list(|parser| parser.add_column(actions, true))
            })?
        } else {
            self.eat_foreign("COLUMN");
            let columns = vec![self.add_column(actions, false)?];
            ColumnGroup { format: None, columns, auto_compress: None, span: self.since(start) }
        };
        let into = self.after("INTO", Self::name)?;
        if is_group || into.is_some() {
            actions.push(AlterAction::GroupColumns { group, into });
        }
        Ok(())
    }

    /// In a group, a name alone is that of a column which the table has.
    fn add_column(&mut self, actions: &mut Vec<AlterAction>, is_grouped: bool) -> Parsed<Ident> {
        let if_not_exists = self.eat_foreign("IF NOT EXISTS");
        let start = self.span();
        let mut constraints = Vec::new();
        let column = self.column(&mut constraints)?;
        let name = column.name.clone();
        if column.data_type.is_none() && column.options != ColumnOptions::default() {
            actions.push(AlterAction::ChangeColumn(column));
        } else if column.data_type.is_some() || (constraints.is_empty() && !is_grouped) {
            actions.push(AlterAction::AddColumn {
                column: typed(column, self.since(start))?,
                if_not_exists,
            });
        }
        actions.extend(constraints.into_iter().map(AlterAction::AddConstraint));
        Ok(name)
    }

    fn drop_action(&mut self) -> Parsed<AlterAction> {
        if self.eat("CHECK") {
            return Ok(AlterAction::DropChecks { column: None });
        }
        if self.at("FOREIGN KEY") {
            return self.foreign_key().map(AlterAction::DropForeignKey);
        }
        let is_constraint = !self.eat_foreign("COLUMN") && self.eat("CONSTRAINT");
        let (if_exists, name) = (self.eat_foreign("IF EXISTS"), self.name()?);
        self.refuse(&[("IDENTITY", Feature::DropIdentity)])?;
        let is_check = self.eat("CHECK");
        self.eat_foreign("RESTRICT");
        Ok(match (is_constraint, is_check) {
            (true, _) => AlterAction::DropConstraint { name, if_exists },
            (false, true) => AlterAction::DropChecks { column: Some(name) },
            (false, false) => AlterAction::DropColumn { name, if_exists },
        })
    }

    fn alter_column(&mut self) -> Parsed<ColumnChange> {
        let mut column =
            ColumnChange { name: self.name()?, data_type: None, options: ColumnOptions::default() };
        if self.eat_any(&["TYPE", "SET DATA TYPE"]) {
            column.data_type = Some(self.data_type()?);
        } else if self.eat("SET DEFAULT") {
            column.options.default = Some(ColumnDefault::Value(self.value()?));
        } else if self.eat("DROP DEFAULT") {
            column.options.default = Some(ColumnDefault::None);
        } else if let Some(not_null) =
            self.eat_choice(&[("SET NOT NULL", true), ("DROP NOT NULL", false)])
        {
            column.options.not_null = Some(not_null);
        } else {
            return Err(self.expected("TYPE, or SET or DROP with DEFAULT or NOT NULL"));
        }
        Ok(column)
    }

    fn modify_primary_index(&mut self) -> Parsed<ModifyPrimaryIndex> {
        let unique = self.eat_choice(&[("UNIQUE", true), ("NOT UNIQUE", false)]);
        let mut change = ModifyPrimaryIndex { unique, ..ModifyPrimaryIndex::default() };
        if unique.is_none() && self.eat_pattern("NO PRIMARY INDEX?") {
            (change.unique, change.is_amp_index) = (Some(false), Some(false));
            change.columns = Some(Vec::new());
        } else if !self.at("PARTITION") && !self.at("NOT PARTITIONED") {
            let is_amp_index = self.eat_pattern("PRIMARY AMP INDEX?");
            if is_amp_index {
                change.unique = unique.or(Some(false));
            } else {
                self.expect("PRIMARY INDEX")?;
            }
            change.is_amp_index = Some(is_amp_index);
            if !matches!(self.peek(), "PARTITION" | "ADD" | "DROP") {
                change.name = self.optional_name()?;
            }
            change.columns = self.at("(").then(|| self.names()).transpose()?;
        }
        if self.eat("NOT PARTITIONED") {
            change.partitioning = Some(Vec::new());
        } else if self.at("PARTITION") {
            let (levels, column_level) = self.partitioning()?;
            (change.partitioning, change.column_level) = (Some(levels), column_level);
        }
        Ok(change)
    }
}
