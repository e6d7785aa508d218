//! The one table of scalar functions. Help, completion and the reference are made from it.

mod byte;
mod calendar;
mod conversion;
mod datetime;
mod definition;
mod json;
mod null;
mod numeric;
mod occurrence;
mod pcre;
pub(super) mod period;
pub(super) mod regexp;
mod signature;
mod string;
mod system;
mod zone;

pub use definition::ScalarFunction;
pub use period::PeriodEdge;

use crate::{Code, Error, Expr, Operands, Result};

/// The most nodes in the arguments of one call.
const MAX_NODES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    String,
    RegularExpression,
    Numeric,
    DateTime,
    Calendar,
    Period,
    Json,
    Conversion,
    Byte,
    Null,
    Hash,
    Random,
}

impl Category {
    pub const ALL: &[Category] = &[
        Category::String,
        Category::RegularExpression,
        Category::Numeric,
        Category::DateTime,
        Category::Calendar,
        Category::Period,
        Category::Json,
        Category::Conversion,
        Category::Byte,
        Category::Null,
        Category::Hash,
        Category::Random,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Category::String => "Strings",
            Category::RegularExpression => "Regular expressions",
            Category::Numeric => "Numbers",
            Category::DateTime => "Dates and times",
            Category::Calendar => "The calendar",
            Category::Period => "Periods",
            Category::Json => "JSON",
            Category::Conversion => "Conversions",
            Category::Byte => "Bytes and bits",
            Category::Null => "NULLs and choices",
            Category::Hash => "Hashing",
            Category::Random => "Random values",
        }
    }

    pub fn functions(self) -> &'static [ScalarFunction] {
        match self {
            Category::String => string::FUNCTIONS,
            Category::RegularExpression => regexp::FUNCTIONS,
            Category::Numeric => numeric::FUNCTIONS,
            Category::DateTime => datetime::FUNCTIONS,
            Category::Calendar => calendar::FUNCTIONS,
            Category::Period => period::FUNCTIONS,
            Category::Json => json::FUNCTIONS,
            Category::Conversion => conversion::FUNCTIONS,
            Category::Byte => byte::FUNCTIONS,
            Category::Null => null::FUNCTIONS,
            Category::Hash => system::HASH,
            Category::Random => system::RANDOM,
        }
    }
}

impl ScalarFunction {
    pub fn all() -> impl Iterator<Item = &'static ScalarFunction> {
        Category::ALL.iter().flat_map(|category| category.functions())
    }

    /// Whether its result may depend on how a time reads on a clock, and not only on its instant.
    fn reads_wall_clock(&self) -> bool {
        use Category::{Calendar, Conversion, DateTime, Json};
        let mut functions =
            [DateTime, Calendar, Conversion, Json].into_iter().flat_map(Category::functions);
        functions.any(|function| function.name == self.name)
    }

    /// By name or alias, in any case.
    pub fn find(name: &str) -> Option<&'static ScalarFunction> {
        Self::all().find(|function| function.names().any(|known| known.eq_ignore_ascii_case(name)))
    }
}

impl<C: Clone> Expr<C> {
    /// A call of a function in the table.
    pub fn call(name: &str, args: Vec<Expr<C>>) -> Result<Expr<C>> {
        let unknown =
            || Error::new(Code::NoSuchFunction, format!("Function '{name}' does not exist."));
        let function = ScalarFunction::find(name).ok_or_else(unknown)?;
        // The table's rules cannot be generic in `C`, so they work on numbered stand-ins.
        let stand_in = |(index, arg): (usize, &Expr<C>)| match arg.as_constant() {
            Some(value) => Expr::constant(value.clone(), arg.ty),
            None => Expr::column(index, arg.ty),
        };
        let bound = function.bind(args.iter().enumerate().map(stand_in).collect())?;
        // A rewrite may repeat an argument, so nested calls could grow without bound.
        let sizes: Vec<usize> = args.iter().map(|arg| arg.nodes().count()).collect();
        if bound.columns().map(|&index| sizes[index]).sum::<usize>() > MAX_NODES {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("The arguments of {name} are too large."),
            ));
        }
        let mut reads = vec![0_usize; args.len()];
        bound.columns().for_each(|&index| reads[index] += 1);
        let mut operands = Operands::default();
        let shared = |(arg, reads)| if reads > 1 { operands.share(arg) } else { arg };
        let args: Vec<_> = args.into_iter().zip(reads).map(shared).collect();
        Ok(operands.around(bound.substitute(|&index, _| args[index].clone())))
    }
}
