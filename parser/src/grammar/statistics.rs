//! COLLECT, DROP, SHOW and HELP STATISTICS, and ANALYZE.

use super::Parser;
use crate::ast::{
    AnalyzeTable, CollectStatistics, DropStatistics, HelpStatistics, Ident, Literal, ObjectName,
    ShowStatistics, StatisticsOptions, StatisticsSample, StatisticsStatement, StatisticsTarget,
    StatisticsValue,
};
use crate::error::Parsed;
use crate::lexer::{Lexeme, lex};
use crate::{Feature, Span};

const INERT_STATISTICS_OPTIONS: [&str; 3] = [
    "SYSTEM|NO THRESHOLD PERCENT|DAYS?",
    "THRESHOLD <number> PERCENT|DAYS|DAY",
    "SYSTEM MAXINTERVALS|MAXVALUELENGTH",
];

impl Parser<'_> {
    /// The statement about statistics that comes next, if one does.
    pub fn statistics_statement(&mut self) -> Parsed<Option<StatisticsStatement>> {
        if self.at("VACUUM ANALYZE") {
            self.ignore(&["VACUUM"]);
        }
        let verb = self.peek();
        if matches!(verb, "ANALYZE" | "ANALYSE") {
            return self.analyze().map(Some);
        }
        if !matches!(verb, "COLLECT" | "DROP" | "SHOW" | "HELP") || self.at("COLLECT DEMOGRAPHICS")
        {
            return Ok(None);
        }
        let start = self.position;
        self.advance();
        let may_qualify = verb != "DROP" || self.is_stored;
        let summary = may_qualify && self.eat("SUMMARY");
        let current = may_qualify && self.eat("CURRENT");
        if !self.eat_any(&["STATISTICS", "STATS", "STAT"]) {
            if verb == "COLLECT" {
                return Err(self.expected("STATISTICS"));
            }
            self.position = start;
            return Ok(None);
        }
        if verb == "COLLECT" {
            return Ok(Some(StatisticsStatement::Collect(self.collect(summary)?)));
        }
        let values = verb == "SHOW" && self.eat_pattern("VALUES SEQUENCED?");
        let (table, targets) = self.table_and_targets()?;
        Ok(Some(match verb {
            "DROP" => StatisticsStatement::Drop(DropStatistics { table, targets }),
            "SHOW" => StatisticsStatement::Show(ShowStatistics {
                table,
                summary,
                current,
                values,
                targets,
            }),
            _ => StatisticsStatement::Help(HelpStatistics { table, current, targets }),
        }))
    }

    fn analyze(&mut self) -> Parsed<StatisticsStatement> {
        self.note_next();
        self.advance();
        self.eat("VERBOSE");
        let table = |parser: &mut Self| {
            Ok(AnalyzeTable { table: parser.object_name()?, columns: parser.optional_names()? })
        };
        Ok(StatisticsStatement::Analyze(if self.at_statement_end() {
            Vec::new()
        } else {
            self.list(table)?
        }))
    }

    fn collect(&mut self, summary: bool) -> Parsed<CollectStatistics> {
        self.refuse(&[("FOR SAMPLE", Feature::QueryCapture)])?;
        let options = self.after("USING", Self::statistics_options)?.unwrap_or_default();
        let (table, mut targets) = self.table_and_targets()?;
        let copy_from = self.after("FROM", Self::statistics_table)?;
        targets.extend(self.statistics_targets()?);
        let values = self.after("VALUES", Self::statistics_values)?;
        Ok(CollectStatistics { table, summary, options, targets, copy_from, values })
    }

    fn statistics_options(&mut self) -> Parsed<StatisticsOptions> {
        let mut options = StatisticsOptions::default();
        loop {
            if self.eat("NO SAMPLE") {
                options.sample = Some(StatisticsSample::None);
            } else if self.eat_pattern("SYSTEM? SAMPLE") {
                options.sample = Some(self.statistics_sample()?);
            } else if self.eat("MAXINTERVALS") {
                options.max_intervals = Some(self.unsigned()?);
            } else if self.eat("MAXVALUELENGTH") {
                options.max_value_length = Some(self.unsigned()?);
            } else if let Some(text) = self.eat_inert(&INERT_STATISTICS_OPTIONS) {
                options.inert.push(text);
            } else {
                return Err(self.expected("SAMPLE, THRESHOLD, MAXINTERVALS or MAXVALUELENGTH"));
            }
            self.eat("FOR CURRENT");
            if !self.eat("AND") {
                return Ok(options);
            }
        }
    }

    fn statistics_sample(&mut self) -> Parsed<StatisticsSample> {
        if self.kind() != Lexeme::Number {
            return Ok(StatisticsSample::System);
        }
        let percent = self.unsigned()?;
        self.expect("PERCENT")?;
        Ok(StatisticsSample::Percent(percent))
    }

    /// `targets ON table`, or the older `[ON] table targets`.
    fn table_and_targets(&mut self) -> Parsed<(ObjectName, Vec<StatisticsTarget>)> {
        let mut targets = self.statistics_targets()?;
        if !self.eat("ON") && !targets.is_empty() {
            return Err(self.expected("ON"));
        }
        let table = self.statistics_table()?;
        targets.extend(self.statistics_targets()?);
        Ok((table, targets))
    }

    fn statistics_table(&mut self) -> Parsed<ObjectName> {
        self.eat_any(&["TEMPORARY", "TABLE"]);
        self.object_name()
    }

    fn statistics_targets(&mut self) -> Parsed<Vec<StatisticsTarget>> {
        let mut targets = Vec::new();
        let mut needs_more = false;
        loop {
            let is_index = self.eat_pattern("UNIQUE? PRIMARY? INDEX");
            if !is_index && !self.eat("COLUMN") {
                return if needs_more {
                    Err(self.expected("COLUMN or INDEX"))
                } else {
                    Ok(targets)
                };
            }
            let index_name = if is_index { self.optional_name()? } else { None };
            self.eat("ALL");
            targets.push(match index_name {
                Some(name) if !self.at("(") => StatisticsTarget::Index(name),
                _ => StatisticsTarget::Columns {
                    columns: self.statistics_columns()?,
                    name: self.after("AS", Self::name)?,
                },
            });
            needs_more = self.eat(",");
        }
    }

    fn statistics_columns(&mut self) -> Parsed<Vec<Ident>> {
        let column = |parser: &mut Self| {
            let name = parser.column_name()?.name;
            if parser.kind() == Lexeme::Symbol && !matches!(parser.peek(), "," | ")" | ";") {
                return Err(parser.unsupported(Feature::ExpressionStatistics));
            }
            Ok(name)
        };
        if self.at("(") { self.parenthesised_list(column) } else { Ok(vec![column(self)?]) }
    }

    fn statistics_values(&mut self) -> Parsed<Vec<StatisticsValue>> {
        let mut labels_start = self.span().end;
        self.expect("(")?;
        let mut values = Vec::new();
        while !self.eat(")") {
            let start = self.span();
            let printed = self.printed_float().map(|value| Ok(Some(value)));
            let value = printed
                .unwrap_or_else(|| self.literal())?
                .ok_or_else(|| self.expected("a literal or ')'"))?;
            let labels = comment_texts(Span::new(labels_start, start.start).text(self.source));
            let span = self.since(start);
            labels_start = span.end;
            values.push(StatisticsValue { labels, value, span });
            if !self.at(")") {
                self.expect(",")?;
            }
        }
        Ok(values)
    }

    /// Teradata prints a FLOAT with a blank for the plus sign of its exponent, as in `1.5E 002`.
    fn printed_float(&mut self) -> Option<Literal> {
        let sign = usize::from(self.peek() == "-");
        let [digits, letter, exponent] = [0, 1, 2].map(|offset| self.ahead(sign + offset));
        if digits.kind != Lexeme::Number
            || !letter.text.eq_ignore_ascii_case("E")
            || exponent.kind != Lexeme::Number
        {
            return None;
        }
        let size: f64 = format!("{}E{}", digits.text, exponent.text)
            .parse()
            .ok()
            .filter(|size: &f64| size.is_finite())?;
        for _ in 0..sign + 3 {
            self.advance();
        }
        Some(Literal::Float(if sign == 1 { -size } else { size }))
    }
}

fn comment_texts(text: &str) -> Vec<String> {
    let inside = |comment: &str| {
        let block = comment.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        block.map(|starred| starred.trim_matches('*').trim().to_owned())
    };
    lex(text)
        .filter(|(kind, _)| *kind == Lexeme::Comment)
        .filter_map(|(_, span)| inside(span.text(text)))
        .collect()
}
