//! An equality whose column is hidden from its index, or from the hash of the other side: by
//! COALESCE, by a function on text, or by a conversion between types.

use amp::{CaseRule, Charset, DataType};
use parser::ast::{self, CompareOp, Expr, ExprKind, Literal};

use super::scope::{Named, Scope, column_names};
use super::{Rewrite, arguments_of};
use crate::tools::advise::assumption::Assumption;
use crate::tools::workload::{Edit, edited};

/// Enough for a BIGINT and its sign.
const DIGITS: &str = "VARCHAR(20)";

/// Other sides for the equality.
struct Sides {
    description: String,
    texts: [String; 2],
    assumptions: Vec<Assumption>,
}

pub fn propose(scope: &Scope, term: &Expr) -> Vec<Rewrite> {
    let (sides, list) = match &term.kind {
        ExprKind::Compare { op: CompareOp::Eq, left, right } => ([&**left, &**right], &[][..]),
        ExprKind::InList { operand, list, negated: false } if !list.is_empty() => {
            ([&**operand, &list[0]], &list[..])
        }
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    if list.iter().all(|item| matches!(item.kind, ExprKind::Literal(Literal::String(_)))) {
        found.extend(without_text_functions(scope, sides));
    }
    if list.is_empty() {
        found.extend(without_coalesce(scope, sides));
        found.extend(with_one_type(scope, sides));
    }
    let rewrite = |Sides { description, texts, assumptions }| {
        let changed =
            sides.into_iter().zip(texts).filter(|(side, text)| scope.context.text(side) != text);
        Rewrite {
            description,
            edits: changed.map(|(side, text)| Edit::new(side.span, text)).collect(),
            assumption: Assumption::all(assumptions),
        }
    };
    found.into_iter().map(rewrite).filter(|rewrite| !rewrite.edits.is_empty()).collect()
}

fn is_constant(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Literal(
            Literal::Integer(_) | Literal::Decimal { .. } | Literal::String(_) | Literal::Date(_)
        )
    )
}

/// The rule by which a column or a string compares.
fn case_of(scope: &Scope, expr: &Expr) -> Option<CaseRule> {
    match (&expr.kind, scope.column(expr)) {
        (ExprKind::Literal(Literal::String(_)), _) => {
            Some(scope.context.type_of(scope.context.text(expr))?.text()?.case)
        }
        (_, column) => Some(column?.ty().text()?.case),
    }
}

/// UPPER and LOWER do nothing where the comparison ignores case, and RTRIM nothing at all, since
/// it ignores pad.
fn without_text_functions(scope: &Scope, sides: [&Expr; 2]) -> Option<Sides> {
    const FUNCTIONS: [&str; 5] = ["UPPER", "LOWER", "TRIM", "LTRIM", "RTRIM"];
    let layers = sides.map(|side| {
        let layers =
            std::iter::successors(Some(side), |expr| match arguments_of(expr, &FUNCTIONS) {
                Some([argument]) => Some(argument),
                _ => None,
            });
        layers.collect::<Vec<_>>()
    });
    let cores = [*layers[0].last()?, *layers[1].last()?];
    if layers.iter().all(|layers| layers.len() == 1) {
        return None;
    }
    let ignores_case =
        case_of(scope, cores[0])?.max(case_of(scope, cores[1])?) == CaseRule::NotSpecific;
    let (mut texts, mut assumptions, mut labels) =
        (sides.map(|side| scope.context.text(side).to_owned()), Vec::new(), Vec::new());
    for side in [0, 1] {
        let Some(column) = scope.column(cores[side]).filter(|_| layers[side].len() > 1) else {
            continue;
        };
        let has =
            |names: &[&str]| layers[side].iter().any(|layer| arguments_of(layer, names).is_some());
        let (sql, label) = (column.sql(), column.label());
        let is_latin = column.ty().text()?.charset == Charset::Latin;
        for (function, letters) in [("UPPER", "capitals"), ("LOWER", "small letters")] {
            if has(&[function]) && !(ignores_case && is_latin) {
                let differs = format!("{sql} (CASESPECIFIC) <> {function}({sql})");
                assumptions.push(
                    column.assume_never(&differs, format!("Is {label} always in {letters}?")),
                );
            }
        }
        if has(&["TRIM", "LTRIM"]) {
            let question = format!("Does {label} never start with a blank?");
            assumptions.push(column.assume_never(&format!("{sql} <> TRIM({sql})"), question));
        }
        texts[side] = scope.context.text(cores[side]).to_owned();
        labels.push(label);
    }
    Some(Sides {
        description: format!("no function on {}", labels.join(" or ")),
        texts,
        assumptions,
    })
}

/// A column, and the constant that COALESCE puts in the place of its NULL.
struct Filled<'a> {
    column: Named<'a>,
    written: &'a Expr,
    filler: Option<&'a str>,
}

impl<'a> Filled<'a> {
    fn read(scope: &'a Scope, side: &'a Expr) -> Option<Self> {
        let (written, filler) =
            match (arguments_of(side, &["COALESCE", "NVL"]), arguments_of(side, &["ZEROIFNULL"])) {
                (Some([value, filler]), _) if is_constant(filler) => {
                    (value, Some(scope.context.text(filler)))
                }
                (_, Some([value])) => (value, Some("0")),
                _ => (side, None),
            };
        let column = scope.column(written)?;
        // The filler must not change the type under which the column compares.
        let keeps_type = |filler: &str| match (column.ty(), scope.context.type_of(filler)) {
            (DataType::Text(text), Some(DataType::Text(filler))) => filler.case <= text.case,
            (DataType::Date, filler) => filler == Some(DataType::Date),
            (ty, filler) => ty.is_exact() && filler.is_some_and(DataType::is_exact),
        };
        filler.is_none_or(keeps_type).then_some(Self { column, written, filler })
    }

    /// The filler, unless the column has no NULL for it to fill.
    fn used_filler(&self) -> Option<&'a str> {
        self.filler.filter(|_| self.column.may_be_null())
    }
}

/// The two wordings differ only where a NULL's filler meets an equal value.
fn without_coalesce(scope: &Scope, sides: [&Expr; 2]) -> Vec<Sides> {
    let context = scope.context;
    let filled = sides.map(|side| Filled::read(scope, side));
    let Some(first) = filled.iter().flatten().find(|side| side.filler.is_some()) else {
        return Vec::new();
    };
    let written = |side: usize| filled[side].as_ref().map_or(sides[side], |filled| filled.written);
    let proposal = |assumptions| Sides {
        description: format!("no COALESCE on {}", first.column.label()),
        texts: [0, 1].map(|side| context.text(written(side)).to_owned()),
        assumptions,
    };
    let [Some(a), Some(b)] = &filled else {
        // Against a constant, the filler matches always or never.
        let constant = sides.into_iter().find(|side| is_constant(side));
        let test =
            |constant| context.holds(&format!("{} = {}", first.filler?, context.text(constant)));
        return Vec::from_iter(
            (constant.and_then(test) == Some(false)).then(|| proposal(Vec::new())),
        );
    };
    let never = |side: &Filled, other: &Filled| {
        other.used_filler().and_then(|filler| assume_unequal(scope, side.column, filler))
    };
    let same_fillers = (a.used_filler().zip(b.used_filler()))
        .is_some_and(|(a, b)| context.holds(&format!("{a} = {b}")) != Some(false));
    if !same_fillers {
        return vec![proposal(never(a, b).into_iter().chain(never(b, a)).collect())];
    }
    // Two NULLs match, so one side must have none.
    let with_no_null = |(side, other): (&Filled, &Filled)| {
        Some(proposal(
            [side.column.assume_not_null()?].into_iter().chain(never(side, other)).collect(),
        ))
    };
    [(a, b), (b, a)].into_iter().filter_map(with_no_null).collect()
}

/// `None` if the column's type or one of its table's checks already says so.
fn assume_unequal(scope: &Scope, column: Named, value: &str) -> Option<Assumption> {
    let context = scope.context;
    let stored = format!("CAST({value} AS {})", column.ty());
    let is_out_of_type =
        column.ty().is_integer() && context.holds(&format!("{stored} = {value}")) != Some(true);
    let checks = column.source.table.iter().flat_map(|table| &table.checks);
    let mut on_column = checks.filter(|check| {
        !column.ty().is_text()
            && check.check.condition.columns().all(|read| *read == column.place.1)
    });
    let is_refused = on_column.any(|check| {
        let Ok(condition) = parser::parse_expression(&check.condition.text) else { return false };
        let edits: Vec<Edit> =
            column_names(&condition).map(|name| Edit::new(name.span, &stored)).collect();
        context.holds(&format!("NOT ({})", edited(&check.condition.text, &edits))) == Some(true)
    });
    let question = format!("Is {} never {value}?", column.label());
    (!is_out_of_type && !is_refused)
        .then(|| column.assume_never(&format!("{} = {value}", column.sql()), question))
}

/// Values of unlike types hash apart, so each side in turn is converted to the other's type. That
/// leaves the other where it lies.
fn with_one_type(scope: &Scope, sides: [&Expr; 2]) -> Vec<Sides> {
    let context = scope.context;
    let mut found = Vec::new();
    for (kept, other) in [(0, 1), (1, 0)] {
        let Some((column, written)) = unconverted(scope, sides[kept], sides[other]) else {
            continue;
        };
        let mut propose = |converted: String, assumption: Option<Assumption>| {
            let mut texts = [context.text(written).to_owned(), converted];
            texts.swap(0, kept);
            let description = format!("no conversion of {}", column.label());
            found.push(Sides { description, texts, assumptions: Vec::from_iter(assumption) });
        };
        let ty = column.ty();
        match (&sides[other].kind, unconverted(scope, sides[other], sides[kept])) {
            (ExprKind::Literal(Literal::Integer(number)), _)
                if ty.is_text() && is_short(*number) =>
            {
                propose(format!("'{number}'"), Some(assume_digits(column, DataType::BigInt)));
            }
            (ExprKind::Literal(Literal::String(text)), _)
                if ty.is_integer() && written != sides[kept] =>
            {
                let number = text.parse::<i64>().ok().filter(|number| number.to_string() == *text);
                number.into_iter().for_each(|number| propose(number.to_string(), None));
            }
            (_, Some((partner, name))) if !partner.ty().hashes_like(ty) => {
                let (from, name) = (partner.ty(), context.text(name));
                if ty.is_text() && from.is_integer() {
                    propose(
                        format!("CAST({name} AS {DIGITS})"),
                        Some(assume_digits(column, DataType::BigInt)),
                    );
                } else if ty.is_integer() && from.is_text() {
                    propose(format!("CAST({name} AS {ty})"), Some(assume_digits(partner, ty)));
                } else if ty.is_exact() && from.is_numeric() {
                    let assumption = (!ty.holds_all_of(from)).then(|| assume_fits(partner, ty));
                    propose(format!("CAST({name} AS {ty})"), assumption);
                }
            }
            _ => {}
        }
    }
    found
}

/// Text and a number compare as FLOAT, which tells whole numbers apart up to 15 digits.
fn is_short(number: i64) -> bool {
    number.unsigned_abs() < 10_u64.pow(15)
}

/// The column that a side is, bare or under a conversion between a whole number and its digits that
/// loses nothing.
fn unconverted<'a>(
    scope: &'a Scope,
    side: &'a Expr,
    other: &Expr,
) -> Option<(Named<'a>, &'a Expr)> {
    if let Some([operand]) = arguments_of(side, &["TRIM"]) {
        let column = scope
            .column(operand)
            .filter(|it| it.ty().is_integer() && it.column.format.is_none())?;
        let is_against_text = scope.column(other).is_some_and(|it| it.ty().is_text())
            || matches!(other.kind, ExprKind::Literal(Literal::String(_)));
        return is_against_text.then_some((column, operand));
    }
    let ExprKind::Cast(cast) = &side.kind else { return Some((scope.column(side)?, side)) };
    let column = scope.column(&cast.operand)?;
    if cast.style != ast::CastStyle::Ansi || cast.attributes != ast::Attributes::default() {
        return None;
    }
    let to = scope
        .context
        .type_of(&scope.context.edited(side.span, &[Edit::new(cast.operand.span, "NULL")]))?;
    let is_lossless = match (column.ty().digits(), to.text()) {
        (Some((digits, _)), Some(text)) => {
            column.ty().is_integer()
                && column.column.format.is_none()
                && text.length > u32::from(digits)
        }
        _ => column.ty().is_text() && to.is_integer(),
    };
    (is_lossless && !matches!(other.kind, ExprKind::Cast(_))).then_some((column, &cast.operand))
}

fn assume_digits(column: Named, ty: DataType) -> Assumption {
    let (sql, label) = (column.sql(), column.label());
    let number = format!("TRYCAST({sql} AS {ty})");
    let kind = if ty == DataType::BigInt {
        "of up to 15 digits".to_owned()
    } else {
        format!("that fits {ty}")
    };
    column.assume_never(
        &format!(
            "{sql} IS NOT NULL AND ({number} IS NULL OR CAST({number} AS {DIGITS}) <> {sql} OR \
             CHARACTER_LENGTH(TRIM({sql})) > 15)"
        ),
        format!(
            "Is {label} always a whole number {kind}, with no blank, zero or plus sign before it?"
        ),
    )
}

fn assume_fits(column: Named, ty: DataType) -> Assumption {
    let sql = column.sql();
    let question = format!("Does {ty} hold every value of {} exactly?", column.label());
    column.assume_never(&format!("CAST({sql} AS {ty}) <> {sql}"), question)
}
