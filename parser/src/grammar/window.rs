//! The window after OVER, and ORDER BY lists.

use super::Parser;
use super::query::row_values;
use crate::ast::{Frame, FrameBound, FrameUnit, OrderItem, Window};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, SyntaxError};

impl Parser<'_> {
    pub fn window(&mut self) -> Parsed<Window> {
        if self.at_name() {
            return Err(self.unsupported(Feature::NamedWindow));
        }
        self.parenthesised(|parser| {
            let partition_by =
                parser.after("PARTITION BY", |parser| parser.list(Self::expr))?.unwrap_or_default();
            let partition_by = partition_by.into_iter().flat_map(row_values).collect();
            let order_by = parser.order_by()?;
            let reset_when = parser.after("RESET WHEN", Self::expr)?;
            let frame = parser.frame()?;
            parser.refuse(&[
                ("GROUPS", Feature::WindowFrame),
                ("EXCLUDE", Feature::WindowFrame),
                ("WITH TIES", Feature::RankTies),
            ])?;
            Ok(Window { partition_by, order_by, reset_when, frame })
        })
    }

    fn frame(&mut self) -> Parsed<Option<Frame>> {
        let span = self.span();
        let Some(unit) = self.eat_choice(&[("ROWS", FrameUnit::Rows), ("RANGE", FrameUnit::Range)])
        else {
            return Ok(None);
        };
        let has_end = self.eat("BETWEEN");
        let start = self.frame_bound()?;
        let end = if has_end {
            self.expect("AND").and_then(|()| self.frame_bound())?
        } else {
            FrameBound::CurrentRow
        };
        if rank(start) > rank(end)
            || start == FrameBound::UnboundedFollowing
            || end == FrameBound::UnboundedPreceding
        {
            return Err(SyntaxError::syntax(self.since(span), "this frame ends before it starts"));
        }
        Ok(Some(Frame { unit, start, end }))
    }

    fn frame_bound(&mut self) -> Parsed<FrameBound> {
        self.refuse(&[("INTERVAL", Feature::WindowFrame)])?;
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let (preceding, following) = if self.kind() == Lexeme::Number {
            let rows = self.unsigned()?;
            (FrameBound::Preceding(rows), FrameBound::Following(rows))
        } else if self.eat("UNBOUNDED") {
            (FrameBound::UnboundedPreceding, FrameBound::UnboundedFollowing)
        } else {
            return Err(self.expected("a number, UNBOUNDED or CURRENT ROW"));
        };
        self.eat_choice(&[("PRECEDING", preceding), ("FOLLOWING", following)])
            .ok_or_else(|| self.expected("PRECEDING or FOLLOWING"))
    }

    /// Empty if no ORDER BY comes next.
    pub fn order_by(&mut self) -> Parsed<Vec<OrderItem>> {
        if !self.eat("ORDER") {
            return Ok(Vec::new());
        }
        self.expect("BY")?;
        self.list(|parser| parser.order_item(false))
    }

    pub fn order_item(&mut self, descends_by_default: bool) -> Parsed<OrderItem> {
        let expr = self.expr()?;
        let directions =
            [("ASC", false), ("ASCENDING", false), ("DESC", true), ("DESCENDING", true)];
        let descending = self.eat_choice(&directions).unwrap_or(descends_by_default);
        Ok(OrderItem { expr, descending, nulls_first: self.nulls_first() })
    }

    fn nulls_first(&mut self) -> Option<bool> {
        self.eat_choice(&[("NULLS FIRST", true), ("NULLS LAST", false)])
    }
}

fn rank(bound: FrameBound) -> u8 {
    match bound {
        FrameBound::UnboundedPreceding => 0,
        FrameBound::Preceding(1..) => 1,
        FrameBound::Preceding(0) | FrameBound::CurrentRow | FrameBound::Following(0) => 2,
        FrameBound::Following(1..) => 3,
        FrameBound::UnboundedFollowing => 4,
    }
}
