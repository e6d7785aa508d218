//! Expressions, conditions among them.

use super::{Attributes, ColumnName, DataType, Ident, IntervalQualifier, OrderItem, Query};
use crate::Span;

/// Parentheses leave no node, but are inside the span of the expression that they enclose.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// Also `PARTITION`, `PARTITION#L1`, `ROWID` and `SAMPLEID`; and see
    /// [`ColumnName::niladic_function`].
    Column(ColumnName),
    /// `:name`, of a macro, a USING clause or a procedure. `:row.column` is one name, with its dot.
    Parameter(Ident),
    /// `?`, with its position among those of the request, from 0.
    Marker(usize),
    /// The word `DEFAULT`, which has a meaning as a value to insert or assign.
    Default,
    /// `(a, b)`: two or more values.
    Row(Vec<Expr>),
    /// A sign before a number is part of the literal instead.
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Compare {
        op: CompareOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two or more operands.
    And(Vec<Expr>),
    /// Two or more operands.
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull {
        operand: Box<Expr>,
        negated: bool,
    },
    /// `IS [NOT] TRUE` or `FALSE`. `IS UNKNOWN` is [`ExprKind::IsNull`].
    IsTruth {
        operand: Box<Expr>,
        value: bool,
        negated: bool,
    },
    /// `negated` is `IS NOT DISTINCT FROM`.
    IsDistinct {
        left: Box<Expr>,
        right: Box<Expr>,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
    },
    /// Also `= ANY (list)` and `<> ALL (list)`. The operand and the items may be rows.
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// `operand op ANY|ALL (...)`. `IN (query)` is `= ANY`, and `NOT IN (query)` is `<> ALL`.
    /// The operand may be a row.
    Quantified {
        operand: Box<Expr>,
        op: CompareOp,
        quantifier: Quantifier,
        set: ValueSet,
    },
    Like(Box<Like>),
    /// `(start, end) OVERLAPS (start, end)`.
    Overlaps {
        left: Box<[Expr; 2]>,
        right: Box<[Expr; 2]>,
    },
    Exists(Box<Query>),
    /// A scalar subquery.
    Subquery(Box<Query>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<CaseBranch>,
        otherwise: Option<Box<Expr>>,
    },
    Cast(Box<Cast>),
    Call(Box<Call>),
    /// `EXTRACT(field FROM operand)`. The field is any word.
    Extract {
        field: Ident,
        operand: Box<Expr>,
    },
    Translate(Box<Translate>),
    /// `AT [TIME ZONE] zone`; no zone is `AT LOCAL`.
    AtTimeZone {
        operand: Box<Expr>,
        zone: Option<Box<Expr>>,
    },
    /// `(left - right) DAY(4) TO SECOND`.
    Difference {
        left: Box<Expr>,
        right: Box<Expr>,
        qualifier: IntervalQualifier,
    },
    /// `INTERVAL(period) DAY(4)`.
    Duration {
        operand: Box<Expr>,
        qualifier: IntervalQualifier,
    },
    /// Dot notation. The path lacks its `$`, and the first of its names may be in a column's name
    /// instead, since only the tables can tell `table.column` from `column.key`.
    JsonEntity {
        operand: Box<Expr>,
        path: String,
    },
    CaseN(Box<CaseN>),
    RangeN(Box<RangeN>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// Also `'1F'XI`. A whole number too large for this is a decimal of scale 0.
    Integer(i64),
    /// `unscaled / 10^scale`, of at most 38 digits. A number with more is a float.
    Decimal {
        unscaled: i128,
        scale: u8,
    },
    Float(f64),
    /// A number with no exponent, and more digits than a DECIMAL holds.
    LongNumber(f64),
    /// An integer such as `'1F'XI2`, whose ending gives its width.
    Hexadecimal {
        value: i64,
        bits: u32,
    },
    /// Also `_latin'..'`, `_unicode'..'`, `N'..'`, `U&'..'` and `'41'XC`, decoded.
    String(String),
    /// `'0A'XB` or `X'0A'`.
    Bytes(Vec<u8>),
    /// The text between the quotes, unchecked, as for the next three.
    Date(String),
    Time(String),
    Timestamp(String),
    Period(String),
    /// A sign outside the quotes is moved into the text. PostgreSQL's `INTERVAL '3 days'` arrives
    /// as `'3' DAY`, and one of several units as `YEAR TO MONTH` or `DAY TO SECOND`.
    Interval {
        text: String,
        qualifier: IntervalQualifier,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `MOD`, `%` or `MOD(a, b)`.
    Modulo,
    Power,
    Concat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Also `SOME`.
    Any,
    All,
}

/// What a quantifier ranges over.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueSet {
    List(Vec<Expr>),
    Query(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Like {
    pub operand: Expr,
    pub pattern: LikePattern,
    pub escape: Option<Expr>,
    /// Applies to each pattern: `NOT LIKE ALL (a, b)` holds if neither matches.
    pub negated: bool,
    /// `ILIKE`.
    pub ignore_case: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LikePattern {
    One(Expr),
    Quantified(Quantifier, ValueSet),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseBranch {
    pub when: Expr,
    pub then: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cast {
    pub operand: Expr,
    /// `None` where there are only attributes, as in `x (FORMAT '99')`.
    pub data_type: Option<DataType>,
    pub attributes: Attributes,
    pub style: CastStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastStyle {
    /// `CAST(x AS t)` or `x::t`.
    Ansi,
    /// `TRYCAST(x AS t)`.
    Try,
    /// `x (t)`.
    Teradata,
}

/// A scalar, aggregate or window function. Special syntax arrives as a plain call:
///
/// | written | arrives as |
/// |---|---|
/// | `TRIM([BOTH] [c] FROM s)` | `TRIM(s [, c])` |
/// | `TRIM(LEADING [c] FROM s)`, `TRAILING` | `LTRIM(s [, c])`, `RTRIM(s [, c])` |
/// | `SUBSTRING(s FROM a [FOR n])` | `SUBSTR(s, a [, n])` |
/// | `POSITION(a IN s)` | `POSITION(a, s)` |
/// | `CURRENT_DATE`, `CURRENT_TIME`, `CURRENT_TIMESTAMP`, `CURRENT_USER` | a call with no `args` |
/// | `a CONTAINS b`, and the other operators of periods | `CONTAINS(a, b)` |
/// | `PERIOD(a, UNTIL_CHANGED)`, `a IS UNTIL_CHANGED` | `OPEN_PERIOD(a)`, `IS_UNTIL_CHANGED(a)` |
/// | `json.JSONExtract(p)`, and the other methods | `JSONExtract(json, p)` |
/// | `JSON_COMPOSE(v AS k)` | `JSON_COMPOSE('k', v)` |
/// | `JSON_AGG(v AS k)` | `JSON_AGG(JSON_COMPOSE('k', v), ',')` |
/// | `NEW VARIANT_TYPE(a, b)` | `VARIANT_TYPE(a, b)` |
/// | `COUNT(*)` | `COUNT()` with `star` |
/// | `RANK(x, y ASC)` | `RANK() OVER (ORDER BY x DESC, y ASC)` |
/// | `CSUM(v, k)` | `SUM(v) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING)` |
/// | `MSUM(v, n, k)`, `MAVG` | `SUM(v)`, `AVG(v) OVER (ORDER BY k ROWS n-1 PRECEDING)` |
/// | `MDIFF(v, n, k)` | `v - LAG(v, n) OVER (ORDER BY k)` |
/// | `QUANTILE(n, k)` | `(RANK() OVER (ORDER BY k) - 1) * n / COUNT(*) OVER ()` |
///
/// In a SELECT that uses one of the last five, GROUP BY does not group: the parser moves it to
/// their PARTITION BY. The database in a name such as `TD_SYSFNLIB.OREPLACE` is dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Of an SQL function.
    pub database: Option<Ident>,
    pub name: Ident,
    pub args: Vec<Expr>,
    pub star: bool,
    pub distinct: bool,
    /// `IGNORE NULLS`, inside or after the parentheses.
    pub ignore_nulls: bool,
    /// `WITHIN GROUP (ORDER BY ...)`, or an ORDER BY after the arguments.
    pub within_group: Vec<OrderItem>,
    /// `FILTER (WHERE ...)`.
    pub filter: Option<Expr>,
    pub over: Option<Box<Window>>,
}

impl Call {
    /// The predicates of two periods.
    pub const PERIOD_PREDICATES: [&str; 7] = [
        "OVERLAPS",
        "CONTAINS",
        "MEETS",
        "PRECEDES",
        "SUCCEEDS",
        "IMMEDIATELY PRECEDES",
        "IMMEDIATELY SUCCEEDS",
    ];

    pub fn is_predicate(&self) -> bool {
        self.name.is("IS_UNTIL_CHANGED")
            || Self::PERIOD_PREDICATES.iter().any(|name| self.name.is(name))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub reset_when: Option<Expr>,
    pub frame: Option<Frame>,
}

/// A frame written with one bound ends at the current row. The frame may be empty, as `2 FOLLOWING
/// AND 1 FOLLOWING` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnit {
    Rows,
    Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}

/// `TRANSLATE(operand USING LATIN_TO_UNICODE [WITH ERROR])`.
#[derive(Clone, Debug, PartialEq)]
pub struct Translate {
    pub operand: Expr,
    pub translation: Ident,
    pub with_error: bool,
    /// `TRANSLATE_CHK`.
    pub check_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseN {
    pub conditions: Vec<Expr>,
    pub extra: ExtraPartitions,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RangeN {
    pub operand: Expr,
    pub ranges: Vec<PartitionRange>,
    pub extra: ExtraPartitions,
}

/// `start [AND end] [EACH size]`.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionRange {
    /// `None` is `*`.
    pub start: Option<Expr>,
    pub end: RangeEnd,
    pub each: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RangeEnd {
    /// Left out: the range ends just before the next one starts.
    Next,
    /// `*`.
    Unbounded,
    Inclusive(Expr),
}

/// The partitions that follow the listed ones. "Unmatched" is `NO RANGE` or `NO CASE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtraPartitions {
    None,
    Unmatched,
    Unknown,
    /// `NO RANGE OR UNKNOWN`: one partition for both.
    Shared,
    /// `NO RANGE, UNKNOWN`: one for each, in that order.
    Separate,
}
