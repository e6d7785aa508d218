//! Queries: WITH, set operations, SELECT and its clauses.

use super::Parser;
use crate::ast::{
    CastStyle, CommonTable, Expr, ExprKind, Grouping, Ident, Limit, Literal, OrderItem, Query,
    QueryBody, Sample, SampleSize, Select, SelectItem, SetOperation, SetOperator, Stratum, Top,
    With,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, MAX_DEPTH, Span, Spelling, SyntaxError};

pub(super) fn starts_query(word: &str) -> bool {
    matches!(word, "SELECT" | "SEL" | "WITH" | "VALUES")
}

impl Parser<'_> {
    pub fn query(&mut self) -> Parsed<Query> {
        self.query_ordered_by(Self::order_by)
    }

    /// A query that leaves any ORDER BY to the statement around it.
    pub fn unordered_query(&mut self) -> Parsed<Query> {
        self.query_ordered_by(|_| Ok(Vec::new()))
    }

    fn query_ordered_by(
        &mut self,
        order_by: fn(&mut Self) -> Parsed<Vec<OrderItem>>,
    ) -> Parsed<Query> {
        self.nested(|parser| {
            let start = parser.span();
            let with = parser.after("WITH", Self::with)?;
            let mut body = parser.union()?;
            let mut order_by = order_by(parser)?;
            if let (QueryBody::Select(select), false) = (&mut body, order_by.is_empty()) {
                parser.select_clauses(select)?;
            }
            parser.partition_old_windows(&mut body, &mut order_by)?;
            let limit = parser.limit()?;
            Ok(match body {
                QueryBody::Nested(inner)
                    if with.is_none() && order_by.is_empty() && limit.is_none() =>
                {
                    *inner
                }
                body => Query { with, body, order_by, limit, span: parser.since(start) },
            })
        })
    }

    /// Whether the parentheses that come next hold a query, as in `((SELECT 1) UNION SELECT 2)`,
    /// and not an expression or join that starts with one, as in `((SELECT 1) + 2)`.
    pub fn at_subquery(&self) -> bool {
        let continues_query = |word| {
            matches!(
                word,
                ")" | "UNION"
                    | "INTERSECT"
                    | "EXCEPT"
                    | "MINUS"
                    | "ORDER"
                    | "LIMIT"
                    | "OFFSET"
                    | "FETCH"
            )
        };
        let is_wrapper = |index: &usize| {
            self.token_at(*index).text == "(" && continues_query(self.after_parentheses(*index))
        };
        self.at("(")
            && (self.position + 1..self.position + MAX_DEPTH)
                .find(|index| !is_wrapper(index))
                .is_some_and(|index| starts_query(self.token_at(index).text))
    }

    pub fn subquery(&mut self) -> Parsed<Box<Query>> {
        self.parenthesised(Self::query).map(Box::new)
    }

    fn with(&mut self) -> Parsed<With> {
        let mut recursive = false;
        let tables = self.list(|parser| {
            recursive |= parser.eat("RECURSIVE");
            let (name, columns) = (parser.name()?, parser.optional_names()?);
            parser.expect("AS")?;
            parser.note_if_next("NOT? MATERIALIZED");
            let materialized =
                parser.eat_choice(&[("MATERIALIZED", true), ("NOT MATERIALIZED", false)]);
            Ok(CommonTable {
                name,
                columns,
                materialized,
                query: parser.parenthesised(Self::query)?,
            })
        })?;
        if matches!(self.peek(), "INSERT" | "INS" | "UPDATE" | "UPD" | "DELETE" | "DEL" | "MERGE") {
            return Err(self.unsupported(Feature::WithBeforeChange));
        }
        Ok(With { recursive, tables })
    }

    fn union(&mut self) -> Parsed<QueryBody> {
        let operators = [
            ("UNION", SetOperator::Union),
            ("EXCEPT", SetOperator::Except),
            ("MINUS", SetOperator::Except),
        ];
        self.set_operations(&operators, Self::intersection)
    }

    fn intersection(&mut self) -> Parsed<QueryBody> {
        self.set_operations(&[("INTERSECT", SetOperator::Intersect)], Self::query_operand)
    }

    fn set_operations(
        &mut self,
        operators: &[(&str, SetOperator)],
        operand: fn(&mut Self) -> Parsed<QueryBody>,
    ) -> Parsed<QueryBody> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(op) = self.eat_choice(operators) {
            let start = self.previous_span();
            let all = self.eat_choice(&[("ALL", true), ("DISTINCT", false)]) == Some(true);
            rest.push(SetOperation { op, all, operand: operand(self)?, span: self.since(start) });
        }
        Ok(if rest.is_empty() {
            first
        } else {
            QueryBody::SetOperations { first: Box::new(first), rest }
        })
    }

    fn query_operand(&mut self) -> Parsed<QueryBody> {
        match self.peek() {
            "SELECT" | "SEL" => self.select().map(QueryBody::Select),
            "(" => self.subquery().map(QueryBody::Nested),
            "VALUES" => {
                let word = self.advance();
                self.note(Spelling::ValuesQuery, word);
                self.list(|parser| parser.parenthesised_list(Self::expr)).map(QueryBody::Values)
            }
            _ => Err(self.expected("SELECT")),
        }
    }

    fn select(&mut self) -> Parsed<Box<Select>> {
        let mut select = Box::new(Select { span: self.advance(), ..Select::default() });
        self.refuse(&[
            ("AND CONSUME", Feature::QueueTable),
            ("DISTINCT ON", Feature::DistinctOn),
            ("AS JSON", Feature::Json),
            ("WITH DELETED", Feature::LoadIsolation),
        ])?;
        select.distinct =
            self.eat_choice(&[("DISTINCT", true), ("UNIQUE", true), ("ALL", false)]) == Some(true);
        select.normalize = self.normalize();
        select.top = self.top()?;
        select.distinct |= self.eat("DISTINCT");
        select.items = self.list(Self::select_item)?;
        self.select_clauses(&mut select)?;
        Ok(select)
    }

    fn top(&mut self) -> Parsed<Option<Box<Top>>> {
        if !(self.at("TOP")
            && (self.ahead(1).kind == Lexeme::Number
                || matches!(self.ahead(1).text, ":" | "(" | "?")))
        {
            return Ok(None);
        }
        self.advance();
        let count = self.primary()?;
        Ok(Some(Box::new(Top {
            count,
            percent: self.eat("PERCENT"),
            with_ties: self.eat("WITH TIES"),
        })))
    }

    fn select_item(&mut self) -> Parsed<SelectItem> {
        let start = self.span();
        if self.eat("*") {
            return Ok(SelectItem::Wildcard { table: None, span: start });
        }
        if let Some(table) = self.wildcard_table()? {
            return Ok(SelectItem::Wildcard { table: Some(table), span: self.since(start) });
        }
        let mut expr = self.expr()?;
        let alias = self.alias()?.or_else(|| named(&expr).cloned());
        // Teradata takes attributes after the alias too.
        if self.at_conversion() {
            let (data_type, attributes) = self.parenthesised(Self::conversion)?;
            let span = expr.span;
            expr = Expr {
                kind: self.cast_of(expr, data_type, attributes, CastStyle::Teradata)?,
                span,
            };
        }
        Ok(SelectItem::Expr { expr, alias })
    }

    /// The clauses after the select list, which Teradata takes in any order.
    fn select_clauses(&mut self, select: &mut Select) -> Parsed<()> {
        loop {
            let (word, span) = (self.peek(), self.span());
            let repeated = match word {
                "FROM" => {
                    !std::mem::replace(&mut select.from, self.tables_after_from()?).is_empty()
                }
                "WHERE" => select.filter.replace(self.condition_after_word()?).is_some(),
                "GROUP" => !std::mem::replace(&mut select.group_by, self.group_by()?).is_empty(),
                "HAVING" => select.having.replace(self.condition_after_word()?).is_some(),
                "QUALIFY" => select.qualify.replace(self.condition_after_word()?).is_some(),
                "SAMPLE" => select.sample.replace(self.sample()?).is_some(),
                "INTO" if self.eat_into()? => false,
                "INTO" => return Err(self.unsupported(Feature::SelectInto)),
                "EXPAND" => select.expand.replace(self.expand()?).is_some(),
                "WINDOW" => return Err(self.unsupported(Feature::NamedWindow)),
                "WITH" if !matches!(self.ahead(1).text, "DATA" | "NO" | "CHECK") => {
                    return Err(self.unsupported(Feature::WithBy));
                }
                _ => {
                    select.span = self.since(select.span);
                    return Ok(());
                }
            };
            if repeated {
                return Err(SyntaxError::syntax(
                    span,
                    format!("this SELECT already has a {word} clause"),
                ));
            }
        }
    }

    fn condition_after_word(&mut self) -> Parsed<Expr> {
        self.advance();
        self.expr()
    }

    fn group_by(&mut self) -> Parsed<Vec<Grouping>> {
        self.expect("GROUP BY")?;
        self.refuse(&[("TIME (", Feature::TimeSeries)])?;
        Ok(self.list(Self::grouping)?.into_iter().flatten().collect())
    }

    /// One element of GROUP BY, which is several items if it is a list in parentheses.
    fn grouping(&mut self) -> Parsed<Vec<Grouping>> {
        let opens = self.ahead(1).text == "(";
        let elements =
            |parser: &mut Self| parser.parenthesised_list(|parser| parser.expr().map(row_values));
        Ok(vec![if opens && self.eat("ROLLUP") {
            Grouping::Rollup(elements(self)?)
        } else if opens && self.eat("CUBE") {
            Grouping::Cube(elements(self)?)
        } else if self.eat("GROUPING SETS") {
            Grouping::Sets(self.parenthesised_list(|parser| parser.nested(Self::grouping_set))?)
        } else if self.eat("( )") {
            Grouping::Sets(vec![Vec::new()])
        } else {
            return Ok(row_values(self.expr()?).into_iter().map(Grouping::Expr).collect());
        }])
    }

    fn grouping_set(&mut self) -> Parsed<Vec<Grouping>> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.grouping() }
    }

    fn sample(&mut self) -> Parsed<Sample> {
        let start = self.advance();
        let with_replacement = self.eat("WITH REPLACEMENT");
        let randomized = self.eat("RANDOMIZED ALLOCATION");
        let mut strata = Vec::new();
        while let Some(condition) = self.after("WHEN", Self::expr)? {
            self.expect("THEN")?;
            strata
                .push(Stratum { condition: Some(condition), sizes: self.list(Self::sample_size)? });
        }
        let is_stratified = !strata.is_empty();
        if !is_stratified || self.eat("ELSE") {
            strata.push(Stratum { condition: None, sizes: self.list(Self::sample_size)? });
        }
        if is_stratified {
            self.expect("END")?;
        }
        Ok(Sample { with_replacement, randomized, strata, span: self.since(start) })
    }

    fn sample_size(&mut self) -> Parsed<SampleSize> {
        if matches!(self.peek(), "?" | ":") {
            self.primary().map(SampleSize::Parameter)
        } else if self.peek().contains(['.', 'E']) {
            self.unsigned().map(SampleSize::Fraction)
        } else {
            self.unsigned().map(SampleSize::Rows)
        }
    }

    fn limit(&mut self) -> Parsed<Option<Box<Limit>>> {
        let mut limit = Limit::default();
        let (mut has_count, mut has_offset) = (false, false);
        loop {
            let start = self.span();
            if !has_count && self.eat("LIMIT") {
                has_count = true;
                limit.count = if self.eat("ALL") { None } else { Some(self.value()?) };
                self.note_limit(&limit, start);
            } else if !has_count && self.eat("FETCH") {
                has_count = true;
                self.fetch(&mut limit)?;
                self.note_limit(&limit, start);
            } else if !has_offset && self.eat("OFFSET") {
                has_offset = true;
                let skipped = limit.offset.insert(self.value()?).span;
                self.eat_any(&["ROW", "ROWS"]);
                self.note(Spelling::Offset { skipped }, self.since(start));
            } else {
                return Ok((has_count || has_offset).then(|| Box::new(limit)));
            }
        }
    }

    fn note_limit(&mut self, limit: &Limit, start: Span) {
        let count = limit.count.as_ref().map(|count| count.span);
        self.note(Spelling::Limit { count, with_ties: limit.with_ties }, self.since(start));
    }

    fn fetch(&mut self, limit: &mut Limit) -> Parsed<()> {
        if !self.eat("NEXT") {
            self.expect("FIRST")?;
        }
        let place = self.span().start;
        let one =
            Expr { kind: ExprKind::Literal(Literal::Integer(1)), span: Span::new(place, place) };
        limit.count = Some(if matches!(self.peek(), "ROW" | "ROWS") { one } else { self.value()? });
        if !self.eat("ROW") {
            self.expect("ROWS")?;
        }
        limit.with_ties = self.eat("WITH TIES");
        if limit.with_ties { Ok(()) } else { self.expect("ONLY") }
    }
}

pub(super) fn row_values(expr: Expr) -> Vec<Expr> {
    match expr.kind {
        ExprKind::Row(values) => values,
        _ => vec![expr],
    }
}

/// The name that a final `(NAMED x)` gives to a select item.
fn named(mut expr: &Expr) -> Option<&Ident> {
    loop {
        expr = match &expr.kind {
            ExprKind::Cast(cast) if cast.attributes.named.is_some() => {
                return cast.attributes.named.as_ref();
            }
            ExprKind::Cast(cast) => &cast.operand,
            ExprKind::Binary { right, .. } => right,
            _ => return None,
        };
    }
}
