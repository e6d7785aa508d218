//! The one table of scalar functions. Help, completion and the reference are made from it.

mod byte;
mod calendar;
mod call;
mod conversion;
mod datetime;
mod null;
mod numeric;
mod pcre;
mod regexp;
mod signature;
mod string;
mod system;

use std::fmt;
use std::hash::{Hash, Hasher};

pub(super) use call::{Call, Row};
use serde::{Serialize, Serializer};
use signature::{Param, Returns};

use crate::{Code, Column, Error, EvalContext, Expr, Function, Operands, Result, Value};

/// The most nodes in the arguments of one call.
const MAX_NODES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    String,
    RegularExpression,
    Numeric,
    DateTime,
    Calendar,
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
            Category::Conversion => conversion::FUNCTIONS,
            Category::Byte => byte::FUNCTIONS,
            Category::Null => null::FUNCTIONS,
            Category::Hash => system::HASH,
            Category::Random => system::RANDOM,
        }
    }
}

/// One row of the table.
pub struct ScalarFunction {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The parameters as the manual shows them: `[...]` is optional, and `...` repeats.
    parameters: &'static str,
    pub doc: &'static str,
    /// A SQL expression that calls the function, and the text of its result.
    pub example: (&'static str, &'static str),
    params: &'static [Param],
    returns: Returns,
    body: Body,
    strict: bool,
    total: bool,
    depends_on: Dependency,
}

#[derive(Clone, Copy)]
enum Body {
    Row(fn(&Row) -> Result<Value>),
    Batch(fn(&Call, &mut EvalContext) -> Result<Column>),
    /// The call is another way to write this expression.
    Rewrite(fn(Vec<Expr>) -> Result<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
enum Dependency {
    Arguments,
    /// The clock or the hash map, which hold still for a request.
    Request,
    EachCall,
}

/// Starts a row of the table. `parameters` also gives the least and the most arguments.
const fn function(
    name: &'static str,
    parameters: &'static str,
    doc: &'static str,
) -> ScalarFunction {
    ScalarFunction {
        name,
        aliases: &[],
        parameters,
        doc,
        example: ("", ""),
        params: &[Param::Any],
        returns: Returns::First,
        body: Body::Row(|row| Ok(row.value(0))),
        strict: true,
        total: false,
        depends_on: Dependency::Arguments,
    }
}

/// The builder methods of the table's rows.
impl ScalarFunction {
    const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        ScalarFunction { aliases, ..self }
    }

    const fn example(self, call: &'static str, result: &'static str) -> Self {
        ScalarFunction { example: (call, result), ..self }
    }

    /// The last of `params` serves for any further arguments.
    const fn typed(self, params: &'static [Param], returns: Returns) -> Self {
        ScalarFunction { params, returns, ..self }
    }

    const fn by_row(self, kernel: fn(&Row) -> Result<Value>) -> Self {
        ScalarFunction { body: Body::Row(kernel), ..self }
    }

    const fn by_batch(self, kernel: fn(&Call, &mut EvalContext) -> Result<Column>) -> Self {
        ScalarFunction { body: Body::Batch(kernel), ..self }
    }

    const fn rewrites(self, rewrite: fn(Vec<Expr>) -> Result<Expr>) -> Self {
        ScalarFunction { body: Body::Rewrite(rewrite), ..self }
    }

    /// The kernel is called for NULL arguments too.
    const fn sees_nulls(self) -> Self {
        ScalarFunction { strict: false, ..self }
    }

    const fn never_fails(self) -> Self {
        ScalarFunction { total: true, ..self }
    }

    const fn depends_on(self, depends_on: Dependency) -> Self {
        ScalarFunction { depends_on, ..self }
    }
}

impl ScalarFunction {
    pub fn all() -> impl Iterator<Item = &'static ScalarFunction> {
        Category::ALL.iter().flat_map(|category| category.functions())
    }

    /// By name or alias, in any case.
    pub fn find(name: &str) -> Option<&'static ScalarFunction> {
        Self::all().find(|function| function.names().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.parameters)
    }

    pub(super) fn is_volatile(&self) -> bool {
        self.depends_on == Dependency::EachCall
    }

    pub(super) fn is_pure(&self) -> bool {
        self.depends_on == Dependency::Arguments
    }

    pub(super) fn is_strict(&self) -> bool {
        self.strict
    }

    pub(super) fn can_fail(&self) -> bool {
        !self.total
    }

    pub(super) fn run(&self, call: &Call, context: &mut EvalContext) -> Result<Column> {
        match self.body {
            Body::Row(kernel) => call.each_row(self.strict, kernel),
            Body::Batch(kernel) => kernel(call, context),
            Body::Rewrite(_) => Err(Error::internal(format_args!("{} has no kernel", self.name))),
        }
    }

    fn bind(&'static self, args: Vec<Expr>) -> Result<Expr> {
        let args = self.coerce(args)?;
        if let Body::Rewrite(rewrite) = self.body {
            return rewrite(args);
        }
        let ty = self.returns.type_for(&args)?;
        Ok(Expr::apply(Function::Scalar(self), args, ty))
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

impl PartialEq for ScalarFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for ScalarFunction {}

impl Hash for ScalarFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for ScalarFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Serialize for ScalarFunction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
