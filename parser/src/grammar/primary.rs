//! Operands: columns, parentheses, CASE, casts and the partitioning functions.

use super::Parser;
use super::call::plain_call;
use crate::ast::{
    CaseBranch, CaseN, CastStyle, ColumnName, DataType, Expr, ExprKind, ExtraPartitions, Ident,
    ObjectName, PartitionRange, RangeEnd, RangeN,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, SyntaxError};

/// The databases that hold built-in functions.
const SYSTEM_DATABASES: [&str; 4] = ["TD_SYSFNLIB", "SYSLIB", "SYS_CALENDAR", "PG_CATALOG"];

impl Parser<'_> {
    pub fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.literal()? {
            Some(literal) => ExprKind::Literal(literal),
            None => self.operand()?,
        };
        Ok(self.finish(start, kind))
    }

    /// Consumes a `?`, and gives its position. One that is read again keeps the same.
    pub fn marker(&mut self) -> usize {
        let span = self.advance();
        let position = self.markers.partition_point(|marker| marker.start < span.start);
        self.markers.truncate(position);
        self.markers.push(span);
        position
    }

    fn operand(&mut self) -> Parsed<ExprKind> {
        let opens = self.ahead(1).text == "(";
        match self.peek() {
            "(" => self.parenthesised_operand(),
            ":" => {
                self.advance();
                let name = self.word_as_name()?;
                let field =
                    if self.routine.is_some() { self.after(".", Self::word)? } else { None };
                Ok(ExprKind::Parameter(match field {
                    Some(field) => Ident::new(format!("{name}.{field}"), name.span.to(field.span)),
                    None => {
                        self.note_name_read(&name, true);
                        name
                    }
                }))
            }
            "CASE" => self.case(),
            "DEFAULT" if opens => self.call(),
            "DEFAULT" => Ok(self.take(ExprKind::Default)),
            "EXISTS" if opens => {
                self.advance();
                self.subquery().map(ExprKind::Exists)
            }
            "CAST" if opens => self.cast(CastStyle::Ansi),
            "TRYCAST" | "TRY_CAST" if opens => {
                self.note_if_next("TRY_CAST");
                self.cast(CastStyle::Try)
            }
            "CASE_N" if opens => self.case_n(),
            "RANGE_N" if opens => self.range_n(),
            "CURRENT_DATE" | "CURRENT_TIME" | "CURRENT_TIMESTAMP" | "CURRENT_USER"
            | "CURRENT_ROLE" | "LOCALTIME" | "LOCALTIMESTAMP" => {
                let name = self.word()?;
                if self.at("(") && !self.at_conversion() {
                    self.call_of(name)
                } else {
                    Ok(plain_call(name, Vec::new()))
                }
            }
            "?" => Ok(ExprKind::Marker(self.marker())),
            "PERIOD" | "BEGIN" | "END" if opens => self.call(),
            "INTERVAL" if opens => self.duration(),
            "NEW" if self.at("NEW JSON (") => self.new_json(),
            "NEW" if self.at("NEW VARIANT_TYPE (") => self.variant_type(),
            "NEW" if self.ahead(1).text == "XML" => Err(self.unsupported(Feature::Xml)),
            "NEW"
                if self.ahead(1).kind == Lexeme::Word
                    && self.ahead(2).text == "("
                    && !self.at("NEW IN") =>
            {
                Err(self.unsupported(Feature::UserType))
            }
            "ARRAY" if opens => Err(self.unsupported(Feature::Array)),
            _ if self.at_name() => self.column_or_call(),
            _ => Err(self.expected("an expression")),
        }
    }

    fn parenthesised_operand(&mut self) -> Parsed<ExprKind> {
        if self.at_subquery() {
            return self.subquery().map(ExprKind::Subquery);
        }
        self.expect("(")?;
        let first = self.expr()?;
        let Some(mut values) = self.after(",", |parser| parser.list(Self::expr))? else {
            self.expect(")")?;
            return self.with_interval_qualifier(first.kind);
        };
        self.expect(")")?;
        values.insert(0, first);
        Ok(ExprKind::Row(values))
    }

    fn column_or_call(&mut self) -> Parsed<ExprKind> {
        let start = self.position;
        let first = self.word()?;
        let column = self.column_name_from(first)?;
        if self.at("(")
            && super::json::is_method(column.name.as_str())
            && let Some(owner) = &column.table
        {
            let table =
                owner.database.clone().map(|name| Box::new(ObjectName { database: None, name }));
            let kind = ExprKind::Column(ColumnName { table, name: owner.name.clone() });
            return self.method(Expr { kind, span: owner.span() }, column.name);
        }
        if !self.at("(") || self.conversion_follows(column.table.is_none().then_some(&column.name))
        {
            let is_built_in = column.niladic_function().is_some()
                || ["ROWID", "SAMPLEID"].iter().any(|word| column.name.is(word));
            self.note_reserved(start..self.position - usize::from(is_built_in));
            if column.table.is_none() && !is_built_in {
                self.note_name_read(&column.name, false);
            }
            return Ok(ExprKind::Column(column));
        }
        match column.table {
            Some(database) if !SYSTEM_DATABASES.iter().any(|system| database.name.is(system)) => {
                let is_json = column.name.text.to_ascii_uppercase().starts_with("JSON");
                if !is_json && database.database.is_none() {
                    return self.ordinary_call(Some(database.name), column.name);
                }
                let feature = if is_json { Feature::Json } else { Feature::UserType };
                Err(SyntaxError::unsupported(database.span().to(column.name.span), feature))
            }
            _ => self.call_of(column.name),
        }
    }

    /// Tells `posted (DATE)`, a conversion, from `MAX(date)` and `ADD_MONTHS(DATE, 1)`, which are
    /// calls.
    fn conversion_follows(&mut self, name: Option<&Ident>) -> bool {
        if !self.at_conversion() {
            return false;
        }
        let (start, noted) = (self.position, self.foreign.len());
        let converts = self.parenthesised(Self::conversion).is_ok();
        self.position = start;
        self.foreign.truncate(noted);
        let may_be_a_value = self.ahead(2).text == ")"
            && matches!(
                self.ahead(1).text,
                "DATE" | "TIME" | "TIMESTAMP" | "NUMBER" | "INTERVAL" | "CS" | "UC"
            );
        converts && !(may_be_a_value && name.is_some_and(is_function_of_one_value))
    }

    fn case(&mut self) -> Parsed<ExprKind> {
        self.expect("CASE")?;
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.at("WHEN") {
            self.expect("WHEN")?;
            let when = self.expr()?;
            self.expect("THEN")?;
            branches.push(CaseBranch { when, then: self.expr()? });
        }
        let otherwise = self.after("ELSE", Self::expr)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    fn cast(&mut self, style: CastStyle) -> Parsed<ExprKind> {
        self.advance();
        self.parenthesised(|parser| {
            let mut operand = parser.expr()?;
            parser.expect("AS")?;
            let (data_type, attributes) = parser.conversion()?;
            if parser.at_zone() {
                if data_type != Some(DataType::Date) {
                    return Err(parser.unsupported(Feature::CastAtZone));
                }
                parser.deepen()?;
                let span = operand.span;
                if !parser.eat_pattern("AT SOURCE TIME? ZONE?") {
                    parser.deepen()?;
                    let kind =
                        ExprKind::AtTimeZone { operand: Box::new(operand), zone: parser.zone()? };
                    operand = Expr { kind, span };
                }
                operand =
                    Expr { kind: plain_call(Ident::new("SOURCE_DATE", span), vec![operand]), span };
            }
            parser.cast_of(operand, data_type, attributes, style)
        })
    }

    fn case_n(&mut self) -> Parsed<ExprKind> {
        self.advance();
        let (conditions, extra) =
            self.parenthesised(|parser| parser.partitions("NO CASE", Self::expr))?;
        Ok(ExprKind::CaseN(Box::new(CaseN { conditions, extra })))
    }

    fn range_n(&mut self) -> Parsed<ExprKind> {
        self.advance();
        self.parenthesised(|parser| {
            let operand = parser.value()?;
            parser.expect("BETWEEN")?;
            let (ranges, extra) = parser.ranges()?;
            Ok(ExprKind::RangeN(Box::new(RangeN { operand, ranges, extra })))
        })
    }

    pub fn ranges(&mut self) -> Parsed<(Vec<PartitionRange>, ExtraPartitions)> {
        let (ranges, extra) = self.partitions("NO RANGE", Self::partition_range)?;
        if let Some(PartitionRange { end: RangeEnd::Next, .. }) = ranges.last() {
            return Err(self.expected("AND and the end of the last range"));
        }
        Ok((ranges, extra))
    }

    fn partition_range(&mut self) -> Parsed<PartitionRange> {
        let bound =
            |parser: &mut Self| if parser.eat("*") { Ok(None) } else { parser.value().map(Some) };
        let start = bound(self)?;
        let end = match self.after("AND", bound)? {
            None => RangeEnd::Next,
            Some(None) => RangeEnd::Unbounded,
            Some(Some(end)) => RangeEnd::Inclusive(end),
        };
        Ok(PartitionRange { start, end, each: self.after("EACH", Self::value)? })
    }

    /// A list of `rule`, then the partitions for rows that are `unmatched` or unknown.
    fn partitions<T>(
        &mut self,
        unmatched: &str,
        rule: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Vec<T>, ExtraPartitions)> {
        let mut items = vec![rule(self)?];
        // In ALTER TABLE, a comma may instead start the next action.
        while !self.at(", ADD") && !self.at(", DROP") && self.eat(",") {
            if self.eat(unmatched) {
                let choices = [
                    ("OR UNKNOWN", ExtraPartitions::Shared),
                    (", UNKNOWN", ExtraPartitions::Separate),
                ];
                return Ok((
                    items,
                    self.eat_choice(&choices).unwrap_or(ExtraPartitions::Unmatched),
                ));
            }
            if self.eat("UNKNOWN") {
                return Ok((items, ExtraPartitions::Unknown));
            }
            items.push(rule(self)?);
        }
        Ok((items, ExtraPartitions::None))
    }
}

/// Whether `name(DATE)` or `name(number)` is a call. Only the name can tell it from a conversion.
fn is_function_of_one_value(name: &Ident) -> bool {
    const FUNCTIONS: &str = "\
        ABS AVG CEIL CEILING CHAR_LENGTH CHARACTER_LENGTH CHARACTERS COUNT CSUM DATE DAY \
        DAYOFMONTH DAYOFWEEK EXP \
        FIRST_VALUE FLOOR FORMAT GROUPING HASHROW HOUR LAG LAST_DAY LAST_VALUE LEAD LENGTH LN LOG \
        LOWER LTRIM MAX \
        MAXIMUM MEDIAN MIN MINIMUM MINUTE MONTH NEXT PRIOR NULLIFZERO QUARTER RANK ROUND RTRIM \
        SECOND SIGN \
        SQRT STDDEV_POP STDDEV_SAMP \
        SUM TITLE TO_CHAR TO_DATE TO_NUMBER TO_TIMESTAMP TRIM TRUNC TYPE UPPER VAR_POP VAR_SAMP \
        WEEK YEAR ZEROIFNULL";
    let upper = name.text.to_ascii_uppercase();
    upper.starts_with("TD_")
        || upper.contains("NUMBER_OF_")
        || FUNCTIONS.split(' ').any(|function| function == upper)
}
