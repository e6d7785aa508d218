//! Definitions of columns and parameters, and constraints.

use super::Parser;
use crate::ast::{
    ColumnChange, ColumnDef, ColumnDefault, ColumnOptions, Compress, Constraint, ConstraintKind,
    DataType, ExprKind, ForeignKey, ForeignKeyChecking, Ident, Identity, KeyColumn, KeyOrder,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, Span, SyntaxError};

const INERT_COLUMN_OPTIONS: [&str; 4] = [
    "COMPRESS|DECOMPRESS USING <name> . <name>",
    "COMPRESS|DECOMPRESS USING <name>",
    "NO? AUTO COMPRESS",
    "INLINE LENGTH <number>",
];

/// `column` as a definition, which needs a type. `span` is where the column was written.
pub(super) fn typed(column: ColumnChange, span: Span) -> Parsed<ColumnDef> {
    let ColumnChange { name, data_type, options } = column;
    match data_type {
        Some(data_type) => Ok(ColumnDef { name, data_type, options, span }),
        None => Err(SyntaxError::syntax(span, format!("expected a data type after '{name}'"))),
    }
}

impl Parser<'_> {
    /// A name, then a type and options in any order. Constraints among them go to `constraints`.
    pub fn column(&mut self, constraints: &mut Vec<Constraint>) -> Parsed<ColumnChange> {
        let mut column =
            ColumnChange { name: self.name()?, data_type: None, options: ColumnOptions::default() };
        loop {
            if self.column_option(&mut column.options)? {
                continue;
            }
            if self.at_constraint() {
                constraints.push(self.constraint(Some(&column.name))?);
                continue;
            }
            if column.data_type.is_some() {
                return Ok(column);
            }
            column.data_type = self.column_type(&mut column.options)?;
            match column.data_type {
                None if self.kind() == Lexeme::Word => return Err(self.expected("a data type")),
                None => return Ok(column),
                Some(_) => {}
            }
        }
    }

    fn column_type(&mut self, options: &mut ColumnOptions) -> Parsed<Option<DataType>> {
        let serial = match self.peek() {
            "SMALLSERIAL" | "SERIAL2" => DataType::SmallInt,
            "SERIAL" | "SERIAL4" => DataType::Integer,
            "BIGSERIAL" | "SERIAL8" => DataType::BigInt,
            _ => return self.optional_data_type(),
        };
        self.note_next();
        options.not_null = Some(true);
        options.identity = Some(Identity::default());
        Ok(Some(self.take(serial)))
    }

    /// A macro's parameter or a field of USING.
    pub fn parameter(&mut self) -> Parsed<ColumnDef> {
        let start = self.span();
        let mut constraints = Vec::new();
        let column = self.column(&mut constraints)?;
        match constraints.first() {
            Some(constraint) => {
                Err(SyntaxError::syntax(constraint.span, "a parameter cannot have a constraint"))
            }
            None => typed(column, self.since(start)),
        }
    }

    /// `(a INTEGER, b DATE)`, or the older `a (INTEGER), b (DATE)`.
    pub fn using_fields(&mut self) -> Parsed<Vec<ColumnDef>> {
        if self.at("(") {
            return self.parenthesised_list(Self::parameter);
        }
        self.list(|parser| {
            let name = parser.name()?;
            let (data_type, attributes) = parser.parenthesised(Self::conversion)?;
            let (span, options) =
                (parser.since(name.span), ColumnOptions { attributes, ..ColumnOptions::default() });
            typed(ColumnChange { name, data_type, options }, span)
        })
    }

    /// Reads one option into `options`, if one comes next.
    fn column_option(&mut self, options: &mut ColumnOptions) -> Parsed<bool> {
        self.refuse(&[
            ("AS VALIDTIME", Feature::Temporal),
            ("AS TRANSACTIONTIME", Feature::Temporal),
        ])?;
        self.refuse(&[("BETWEEN", Feature::ShortRange)])?;
        let start = self.position;
        if let Some(not_null) = self.eat_choice(&[("NOT NULL", true), ("NULL", false)]) {
            options.not_null = Some(not_null);
        } else if self.eat("DEFAULT") {
            options.default = Some(ColumnDefault::Value(self.value()?));
        } else if self.eat("WITH DEFAULT") {
            options.default = Some(ColumnDefault::OfType);
        } else if self.eat("NO DEFAULT") {
            options.default = Some(ColumnDefault::None);
        } else if let Some(text) = self.eat_inert(&INERT_COLUMN_OPTIONS) {
            if text.contains("COMPRESS USING") {
                self.ignore_since(start);
            }
            options.inert.push(text);
        } else if self.eat("COMPRESS") {
            options.compress = Some(self.compressed_values()?);
        } else if self.eat("NO COMPRESS") {
            options.compress = Some(Compress::None);
        } else if self.eat("GENERATED") {
            options.identity = Some(self.identity()?);
        } else {
            return self.attribute(&mut options.attributes);
        }
        Ok(true)
    }

    fn compressed_values(&mut self) -> Parsed<Compress> {
        if self.at("(") {
            return self.parenthesised_list(Self::value).map(Compress::Values);
        }
        let start = self.span();
        let value = self.literal()?.map(|literal| self.finish(start, ExprKind::Literal(literal)));
        Ok(Compress::Values(value.into_iter().collect()))
    }

    fn identity(&mut self) -> Parsed<Identity> {
        let mut identity = Identity { always: self.eat("ALWAYS"), ..Identity::default() };
        if !identity.always {
            self.expect("BY DEFAULT")?;
        }
        self.refuse(&[("AS (", Feature::GeneratedColumn), ("AS ROW", Feature::Temporal)])?;
        self.expect("AS IDENTITY")?;
        if !self.eat("(") {
            return Ok(identity);
        }
        while !self.eat(")") {
            if self.eat_pattern("START WITH?") {
                identity.start = Some(self.signed_integer()?);
            } else if self.eat_pattern("INCREMENT BY?") {
                identity.increment = Some(self.signed_integer()?);
            } else if self.eat("MINVALUE") {
                identity.min = Some(self.signed_integer()?);
            } else if self.eat("MAXVALUE") {
                identity.max = Some(self.signed_integer()?);
            } else if self.eat("CYCLE") {
                identity.cycle = true;
            } else if !(self.eat_pattern("NO MINVALUE|MAXVALUE|CYCLE")
                || self.eat_foreign("CACHE <number>"))
            {
                return Err(
                    self.expected("START WITH, INCREMENT BY, MINVALUE, MAXVALUE, CYCLE or ')'")
                );
            }
            self.eat(",");
        }
        Ok(identity)
    }

    pub fn at_constraint(&self) -> bool {
        matches!(self.peek(), "CONSTRAINT" | "UNIQUE" | "CHECK" | "REFERENCES")
            || self.at("PRIMARY KEY")
            || self.at("FOREIGN KEY")
    }

    /// A constraint of the table, or the one written on `column`.
    pub fn constraint(&mut self, column: Option<&Ident>) -> Parsed<Constraint> {
        let start = self.span();
        let name = self.after("CONSTRAINT", Self::name)?;
        let key = |parser: &mut Self| match column {
            Some(name) => Ok(vec![KeyColumn { name: name.clone(), order: None }]),
            None => parser.key_columns(),
        };
        let kind = if self.eat("PRIMARY KEY") {
            ConstraintKind::PrimaryKey(key(self)?)
        } else if self.eat("UNIQUE") {
            ConstraintKind::Unique(key(self)?)
        } else if self.eat("CHECK") {
            if self.at("( BETWEEN")
                || matches!(self.ahead(1).text, "=" | "<" | ">" | "<=" | ">=" | "<>")
            {
                return Err(self.unsupported(Feature::ShortRange));
            }
            ConstraintKind::Check {
                condition: self.parenthesised(Self::expr)?,
                column: column.cloned(),
            }
        } else if let (Some(column), true) = (column, self.at("REFERENCES")) {
            ConstraintKind::ForeignKey(self.references(vec![column.clone()])?)
        } else if self.at("FOREIGN") {
            ConstraintKind::ForeignKey(self.foreign_key()?)
        } else {
            return Err(self.expected("PRIMARY KEY, UNIQUE, CHECK or FOREIGN KEY"));
        };
        self.eat_foreign("NOT DEFERRABLE");
        self.refuse(&[("DEFERRABLE", Feature::ReferentialAction)])?;
        Ok(Constraint { name, kind, span: self.since(start) })
    }

    pub fn foreign_key(&mut self) -> Parsed<ForeignKey> {
        self.expect("FOREIGN KEY")?;
        let columns = self.names()?;
        self.references(columns)
    }

    fn references(&mut self, columns: Vec<Ident>) -> Parsed<ForeignKey> {
        self.expect("REFERENCES")?;
        let choices = [
            ("WITH CHECK OPTION", ForeignKeyChecking::Batch),
            ("WITH NO CHECK OPTION", ForeignKeyChecking::None),
        ];
        let checking = self.eat_choice(&choices);
        let (parent, parent_columns) = (self.object_name()?, self.optional_names()?);
        let checking =
            checking.or_else(|| self.eat_choice(&choices)).unwrap_or(ForeignKeyChecking::Standard);
        self.eat_foreign("MATCH SIMPLE");
        while self.eat_any(&["ON DELETE", "ON UPDATE"]) {
            let start = self.position - 2;
            if !self.eat_any(&["NO ACTION", "RESTRICT"]) {
                return Err(self.unsupported(Feature::ReferentialAction));
            }
            self.note_phrase(start);
        }
        Ok(ForeignKey { columns, parent, parent_columns, checking })
    }

    /// `(a HASH, b DESC)` or `((a, b) HASH, c)`.
    pub fn key_columns(&mut self) -> Parsed<Vec<KeyColumn>> {
        Ok(self.parenthesised_list(Self::key_group)?.into_iter().flatten().collect())
    }

    fn key_group(&mut self) -> Parsed<Vec<KeyColumn>> {
        let is_group = self.at("(");
        let after_name = self.ahead(usize::from(is_group) + 1);
        if after_name.kind == Lexeme::Symbol && !matches!(after_name.text, "," | ")" | ";") {
            return Err(self.unsupported(Feature::IndexForm));
        }
        let names = self.name_or_names()?;
        self.note_if_next("HASH|ASC|DESC");
        let orders = [
            ("HASH", KeyOrder::Hash),
            ("ASC", KeyOrder::Ascending),
            ("DESC", KeyOrder::Descending),
        ];
        let order = self.eat_choice(&orders).or(is_group.then_some(KeyOrder::Hash));
        self.note_if_next("NULLS FIRST|LAST");
        self.ignore(&["NULLS FIRST|LAST"]);
        Ok(names.into_iter().map(|name| KeyColumn { name, order }).collect())
    }
}
