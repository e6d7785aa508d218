//! Calls: finds what kind of function a name is, and binds the scalar ones.

use amp::{AggregateFunction, DataType, ScalarFunction, WindowFunction};
use parser::ast;

use super::{Operand, as_quantity, default_title};
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::{Binder, Stored};
use crate::sql::bind::block::{Block, Clause};
use crate::sql::plan::Scalar;

/// The functions that need the session or the query, and so are not in the machine's table.
const OWN_FUNCTIONS: [&str; 10] = [
    "GROUPING",
    "GENERATE_SERIES",
    "FORMAT",
    "TITLE",
    "CURRENT_USER",
    "CURRENT_DATABASE",
    "SESSION",
    "DATABASE",
    "GETQUERYBAND",
    "GETQUERYBANDVALUE",
];

/// These take a number or date as text in its own FORMAT.
const TEXT_FUNCTIONS: &str = "\
    CHAR2HEXINT CHARACTER_LENGTH INDEX INITCAP INSTR LEFT LOWER LPAD LTRIM OREPLACE OTRANSLATE \
    REGEXP_INSTR \
    REGEXP_REPLACE REGEXP_SIMILAR REGEXP_SUBSTR REVERSE RIGHT RPAD RTRIM STRTOK SUBSTR TRIM UPPER";

impl Binder<'_> {
    pub(super) fn call(
        &mut self,
        call: &ast::Call,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Operand> {
        let name = &call.name;
        if let Some(window) = &call.over {
            return self.window(call, window, whole, block);
        }
        if let Some(function) =
            AggregateFunction::named(name.as_str()).filter(|_| call.database.is_none())
        {
            return self.aggregate_function(function, call, whole, block);
        }
        if name.is("JSON_AGG") {
            return self.json_agg(call, whole, block);
        }
        if WindowFunction::named(name.as_str()).is_some() {
            return Err(Error::syntax(format!("{name} needs an OVER clause")));
        }
        let scalar = match call.args.as_slice() {
            _ if let Some(inlined) = self.sql_function(call, block)? => inlined,
            _ if name.is("GROUPING") => self.grouping(call, block)?,
            args if name.is("GENERATE_SERIES") => self.series_item(args, block)?,
            [arg] if name.is("TITLE") => {
                let Operand { title, name, .. } = self.operand(arg, block)?;
                self.text(&title.or(name).unwrap_or_else(|| default_title(arg).into()))
            }
            [arg] if name.is("FORMAT") => {
                let Operand { format, scalar, .. } = self.operand(arg, block)?;
                self.text(&format.unwrap_or_else(|| scalar.ty.default_format().into()))
            }
            args => {
                let args = self.arguments(name, args, block)?;
                let given = args.iter().flat_map(Scalar::nodes).count();
                let call = self
                    .scalar_function(name.as_str(), args)
                    .map_err(|error| with_suggestion(error, name))?;
                // DECODE and its kin repeat an argument.
                self.count_nodes(call.nodes().count().saturating_sub(given))?;
                call
            }
        };
        if call.star
            || call.distinct
            || call.ignore_nulls
            || call.filter.is_some()
            || !call.within_group.is_empty()
        {
            return Err(Error::syntax(format!(
                "{name} is not an aggregate function, and takes only a list of values"
            )));
        }
        Ok(Operand::of(scalar))
    }

    fn arguments(
        &mut self,
        function: &ast::Ident,
        args: &[ast::Expr],
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let known = ScalarFunction::find(function.as_str());
        let texts = match known.map_or("", |known| known.name) {
            "COALESCE" => return self.coalesce_arguments(args, block),
            "DECODE" => return self.decode_arguments(args, block),
            "NVL2" => return self.nvl2_arguments(args, block),
            "CONCAT" | "CONCAT_WS" => args.len(),
            name => usize::from(TEXT_FUNCTIONS.split(' ').any(|known| known == name)),
        };
        let argument = |(at, arg): (usize, &ast::Expr)| {
            let operand = self.operand(arg, block)?;
            if at < texts {
                operand.formatted()
            } else if known.is_some_and(|known| known.takes_quantity(at)) {
                Ok(as_quantity(arg, operand.scalar))
            } else {
                Ok(operand.scalar)
            }
        };
        args.iter().enumerate().map(argument).collect()
    }

    pub(super) fn scalar_function(&self, name: &str, args: Vec<Scalar>) -> Result<Scalar> {
        let is = |names: &[&str]| {
            args.is_empty() && names.iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        // Another session would bind the definition otherwise, and so miss its rows.
        let varies = match self.stored.filter(|_| !self.context.is_restoring) {
            Some(Stored::Check) => is(&["SESSION"]),
            Some(Stored::Placing) => {
                is(&["SESSION", "CURRENT_USER", "ACCOUNT", "DATABASE", "CURRENT_DATABASE"])
            }
            None => false,
        };
        if varies {
            return Err(Error::unsupported(format!("{name} in this part of a table's definition")));
        }
        Ok(if is(&["CURRENT_USER", "ACCOUNT"]) {
            self.text(self.context.user)
        } else if is(&["DATABASE", "CURRENT_DATABASE"]) {
            self.text(self.context.database)
        } else if is(&["SESSION"]) {
            Scalar::constant(self.context.session_id, DataType::Integer)
        } else if is(&["CURRENT_ROLE"]) {
            Scalar::null(DataType::varchar(128))
        } else if let Some(band) = self.query_band_function(name, &args)? {
            band
        } else if args.first().is_some_and(|first| first.ty.is_json())
            && name.to_ascii_uppercase().starts_with("JSON")
        {
            // Text from a document compares as the session's literals do.
            let value = Scalar::call(name, args)?;
            Scalar { ty: value.ty.with_case(self.context.settings.default_case()), ..value }
        } else {
            Scalar::call(name, args)?
        })
    }

    fn series_item(&mut self, args: &[ast::Expr], block: &Block) -> Result<Scalar> {
        if block.clause.get() != Clause::Select {
            return Err(block
                .clause
                .get()
                .refusal(Code::Syntax, "generate_series")
                .with_hint("Put it in FROM."));
        }
        let generated = self.series(args, "generate_series")?;
        let all = &mut block.found.borrow_mut().series;
        let ty = self.columns.ty(generated.column);
        // An alias binds the same series again.
        if let Some((known, _)) = all
            .iter()
            .find(|(id, series)| *series == generated.series && self.columns.ty(*id) == ty)
        {
            return Ok(generated.value.map_columns(|_| *known));
        }
        all.push((generated.column, generated.series));
        Ok(generated.value)
    }
}

pub(super) fn with_suggestion(error: Error, name: &ast::Ident) -> Error {
    if !error.is(Code::NoSuchFunction) {
        return error;
    }
    let calls = amp::CALLS.iter().map(|call| call.name);
    let known =
        ScalarFunction::all().flat_map(ScalarFunction::names).chain(calls).chain(OWN_FUNCTIONS);
    error.suggesting(name.as_str(), known).at(name.span)
}
