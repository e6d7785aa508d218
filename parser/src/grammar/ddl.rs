//! CREATE, DROP, RENAME and COMMENT, for every kind of object.

use super::Parser;
use super::table::TableQualifiers;
use crate::ast::{
    Comment, CommentTarget, CreateGlobalIndex, CreateIndex, CreateJoinIndex, CreateMacro,
    CreateView, DatabaseDef, Definition, DropIndex, DropObjects, Expr, ExprKind, Ident, IndexOrder,
    IndexRef, ObjectKind, PrimaryIndex, QueryBody, Rename, SelectItem, TableLayout, UserDefault,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::script::STRAY_QUOTE;
use crate::{Feature, Span, Spelling, SyntaxError};

/// These would change a session's answers, so the user is told that they do not.
const IGNORED_USER_OPTIONS: [&str; 3] =
    ["STARTUP = <string>", "DEFAULT CHARACTER SET <name>", "COLLATION|PROFILE = <name>"];

const INERT_DATABASE_OPTIONS: [&str; 9] = [
    "ACCOUNT|STARTUP = <string>|NULL",
    "NO|DUAL|NOT? LOCAL? BEFORE|AFTER? JOURNAL",
    "DEFAULT JOURNAL TABLE = <name> . <name>",
    "DEFAULT JOURNAL TABLE = <name>",
    "DROP DEFAULT JOURNAL TABLE",
    "DEFAULT MAP = <name> OVERRIDE? NOT? ON? ERROR?",
    "DEFAULT ROLE = <name>",
    "SKEW = <number>|DEFAULT PERCENT?",
    "RELEASE PASSWORD LOCK",
];

impl Parser<'_> {
    pub fn object_kind(&mut self) -> Option<ObjectKind> {
        self.note_if_next("SCHEMA");
        self.eat_choice(&[
            ("TABLE", ObjectKind::Table),
            ("VIEW", ObjectKind::View),
            ("MACRO", ObjectKind::Macro),
            ("JOIN INDEX", ObjectKind::JoinIndex),
            ("DATABASE", ObjectKind::Database),
            ("SCHEMA", ObjectKind::Database),
            ("USER", ObjectKind::User),
        ])
        .or_else(|| self.routine_kind())
    }

    /// The error for what comes next, where one of the kinds of object in `expected` should.
    pub fn unknown_object(&self, expected: &str) -> SyntaxError {
        self.unsupported_object()
            .map_or_else(|| self.expected(expected), |feature| self.unsupported(feature))
    }

    pub fn unsupported_object(&self) -> Option<Feature> {
        Some(match self.peek() {
            "AGGREGATE" => Feature::ExternalRoutine,
            "TYPE" | "METHOD" | "CAST" | "ORDERING" | "TRANSFORM" | "DOMAIN" => Feature::UserType,
            "HASH" => Feature::HashIndex,
            "FOREIGN" | "AUTHORIZATION" => Feature::ForeignTable,
            "MATERIALIZED" => Feature::MaterializedView,
            "SEQUENCE" => Feature::Sequence,
            "ROLE" | "PROFILE" | "MAP" | "ZONE" | "CONSTRAINT" | "GLOP" | "TABLESPACE" => {
                Feature::Administration
            }
            _ => return None,
        })
    }

    pub fn create(&mut self) -> Parsed<Definition> {
        self.note_if_next("CREATE OR REPLACE");
        let word = self.take(self.peek());
        let replace = word == "REPLACE" || self.eat("OR REPLACE");
        let recursive = self.eat("RECURSIVE");
        if word == "CV" || self.eat("VIEW") {
            return Ok(Definition::CreateView(Box::new(self.create_view(replace, recursive)?)));
        }
        if recursive {
            return Err(self.expected("VIEW"));
        }
        if word == "CM" || self.eat("MACRO") {
            return Ok(Definition::CreateMacro(Box::new(self.create_macro(replace)?)));
        }
        if word != "CT"
            && word != "CD"
            && let Some(routine) = self.create_routine(replace)?
        {
            return Ok(routine);
        }
        if replace {
            return Err(self.unknown_object("VIEW, MACRO, PROCEDURE, FUNCTION or TRIGGER"));
        }
        Ok(if word == "CT" {
            Definition::CreateTable(Box::new(self.create_table(TableQualifiers::default())?))
        } else if word == "CD" || self.eat("DATABASE") || self.eat_foreign("SCHEMA") {
            Definition::CreateDatabase(Box::new(self.database(false)?))
        } else if self.eat("USER") {
            Definition::CreateDatabase(Box::new(self.database(true)?))
        } else if self.at("INDEX") || self.at("UNIQUE") {
            self.create_index()?
        } else if self.eat("ERROR TABLE") {
            let name = if self.at("FOR") { None } else { Some(self.object_name()?) };
            self.expect("FOR")?;
            Definition::CreateErrorTable(name, self.object_name()?)
        } else if self.eat("JOIN INDEX") {
            Definition::CreateJoinIndex(Box::new(self.create_join_index()?))
        } else if self.eat_foreign("EXTENSION") {
            self.eat("IF NOT EXISTS");
            Definition::CreateExtension(self.name()?)
        } else {
            let qualifiers = self.table_qualifiers();
            self.refuse(&[("TRACE", Feature::ExternalRoutine)])?;
            if !self.eat("TABLE") {
                return Err(self.unknown_object("TABLE, VIEW, INDEX, MACRO or DATABASE"));
            }
            Definition::CreateTable(Box::new(self.create_table(qualifiers)?))
        })
    }

    fn create_view(&mut self, replace: bool, recursive: bool) -> Parsed<CreateView> {
        let (name, columns) = (self.object_name()?, self.optional_names()?);
        self.expect("AS")?;
        let locks_are_inside = self.at("( LOCKING") || self.at("( LOCK");
        let body = |parser: &mut Self| Ok((parser.locks()?, parser.query()?));
        let (locks, query) = if locks_are_inside { self.parenthesised(body)? } else { body(self)? };
        let with_check_option = self.eat("WITH CHECK OPTION");
        Ok(CreateView { name, replace, recursive, columns, locks, query, with_check_option })
    }

    fn create_macro(&mut self, replace: bool) -> Parsed<CreateMacro> {
        let name = self.object_name()?;
        let has_parameters = !self.eat("( )") && self.at("(");
        let parameters =
            if has_parameters { self.parenthesised_list(Self::parameter)? } else { Vec::new() };
        self.expect("AS (")?;
        let start = self.previous_span().end;
        let body = self.statements()?;
        if body.is_empty() {
            return Err(self.expected("a statement"));
        }
        let body_span = Span::new(start, self.span().start);
        self.expect(")")?;
        Ok(CreateMacro { name, replace, parameters, body, body_span })
    }

    /// The two spellings differ in whether ON comes before the columns.
    fn create_index(&mut self) -> Parsed<Definition> {
        let (start, noted) = (self.position, self.foreign.len());
        let unique = self.eat("UNIQUE");
        self.expect("INDEX")?;
        self.eat_foreign("CONCURRENTLY|NONCONCURRENTLY");
        let (if_not_exists, name) = (self.eat_foreign("IF NOT EXISTS"), self.optional_name()?);
        if !self.eat("ON") {
            self.position = start;
            self.foreign.truncate(noted);
            let indexes = self.list(|parser| parser.index_definition(false))?;
            self.expect("ON")?;
            self.ignore(&["TEMPORARY"]);
            return Ok(Definition::CreateIndex(Box::new(CreateIndex {
                table: self.object_name()?,
                indexes,
            })));
        }
        self.eat("ONLY");
        let table = self.object_name()?;
        self.eat_pattern("USING BTREE|LSM|HASH");
        self.refuse(&[("USING", Feature::IndexForm)])?;
        let columns_start = self.span();
        let columns = self.key_columns()?;
        let spelling =
            Spelling::IndexOnTable { table: table.span(), columns: self.since(columns_start) };
        self.note(spelling, self.since(self.token_at(start).span()));
        let include = self.after("INCLUDE", Self::names)?.unwrap_or_default();
        while self.ignore_storage_clause() {}
        self.refuse(&[("WHERE", Feature::IndexForm)])?;
        let index = CreateGlobalIndex { name, if_not_exists, unique, table, columns, include };
        Ok(Definition::CreateGlobalIndex(Box::new(index)))
    }

    fn create_join_index(&mut self) -> Parsed<CreateJoinIndex> {
        let (name, options) = (self.object_name()?, self.table_options()?);
        self.expect("AS")?;
        let mut query = self.unordered_query()?;
        if let QueryBody::Select(select) = &mut query.body {
            select.items =
                std::mem::take(&mut select.items).into_iter().flat_map(ungrouped).collect();
        }
        let mut order = self.after("ORDER BY", Self::join_index_order)?;
        let mut layout = TableLayout::default();
        self.table_layout(&mut layout)?;
        if let (None, Some(PrimaryIndex::Columns(key))) = (&order, &mut layout.primary_index) {
            order = key.order.take();
        }
        Ok(CreateJoinIndex { name, options, query, order, layout })
    }

    /// The column is one of the index's, so the name of its table is passed over.
    fn join_index_order(&mut self) -> Parsed<IndexOrder> {
        let by_hash = self.eat_choice(&[("HASH", true), ("VALUES", false)]) == Some(true);
        let is_parenthesised = self.eat("(");
        let mut column = self.name()?;
        while self.eat(".") {
            column = self.name()?;
        }
        if is_parenthesised {
            self.expect(")")?;
        }
        Ok(if by_hash { IndexOrder::Hash(column) } else { IndexOrder::Values(column) })
    }

    pub fn modify(&mut self) -> Parsed<Definition> {
        self.advance();
        let is_user = self.eat_choice(&[("DATABASE", false), ("USER", true)]);
        let is_user = is_user.ok_or_else(|| self.unknown_object("DATABASE or USER"))?;
        Ok(Definition::ModifyDatabase(Box::new(self.database(is_user)?)))
    }

    fn database(&mut self, is_user: bool) -> Parsed<DatabaseDef> {
        let mut database = DatabaseDef {
            if_not_exists: self.eat_foreign("IF NOT EXISTS"),
            name: self.name()?,
            is_user,
            owner: self.after("FROM", Self::name)?,
            perm: None,
            spool: None,
            temporary: None,
            fallback: None,
            default_database: None,
            time_zone: None,
            dateform: None,
        };
        self.eat("AS");
        while !self.at_statement_end() {
            self.database_option(&mut database)?;
            self.eat(",");
        }
        Ok(database)
    }

    fn database_option(&mut self, database: &mut DatabaseDef) -> Parsed<()> {
        let size = |parser: &mut Self| {
            parser.eat("=");
            let bytes = parser.value()?;
            parser.eat("BYTES");
            Ok(Some(bytes))
        };
        if self.eat_any(&["PERMANENT", "PERM"]) {
            database.perm = size(self)?;
        } else if self.eat("SPOOL") {
            database.spool = size(self)?;
        } else if self.eat("TEMPORARY") {
            database.temporary = size(self)?;
        } else if let Some(fallback) = self.fallback() {
            database.fallback = Some(fallback);
        } else if self.eat_pattern("DEFAULT DATABASE =?") {
            database.default_database = Some(self.name()?);
        } else if self.eat("TIME ZONE =") {
            database.time_zone = Some(self.user_default(Self::signed_string)?);
        } else if self.eat("DATEFORM =") {
            database.dateform = Some(self.user_default(Self::word)?);
        } else if self.ignore(&IGNORED_USER_OPTIONS)
            || self.eat_inert(&INERT_DATABASE_OPTIONS).is_some()
        {
            // Nothing of these is kept.
        } else if self.eat("ACCOUNT =") {
            self.parenthesised_list(Self::string)?;
        } else if self.eat_pattern("WITH? PASSWORD =?") {
            self.skip_password()?;
        } else {
            return Err(self.expected("PERM, SPOOL or another option"));
        }
        Ok(())
    }

    fn user_default(&mut self, value: fn(&mut Self) -> Parsed<Ident>) -> Parsed<UserDefault> {
        if self.eat_any(&["NULL", "LOCAL"]) {
            return Ok(UserDefault::System);
        }
        value(self).map(UserDefault::Value)
    }

    /// As in `-'05:00'`.
    fn signed_string(&mut self) -> Parsed<Ident> {
        let start = self.span();
        let sign = self.eat_choice(&[("-", "-"), ("+", "+")]).unwrap_or_default();
        let text = format!("{sign}{}", self.string()?);
        Ok(Ident::new(text, self.since(start)))
    }

    /// An unquoted password may be several tokens that touch.
    fn skip_password(&mut self) -> Parsed<()> {
        let first = self.position;
        if self.at("?") {
            self.marker();
        }
        while !self.at_statement_end()
            && !self.at(",")
            && (self.position == first || self.is_adjacent())
        {
            if self.peek().starts_with(STRAY_QUOTE) {
                let message = "this password has a quote with no partner";
                return Err(SyntaxError::syntax(self.span(), message));
            }
            self.skip();
        }
        self.eat("FOR USER");
        Ok(())
    }

    pub fn delete_database(&mut self) -> Parsed<Definition> {
        self.position += 2;
        let name = self.name()?;
        self.eat("ALL");
        Ok(Definition::DeleteDatabase(name))
    }

    pub fn drop_statement(&mut self) -> Parsed<Definition> {
        self.advance();
        if self.eat("INDEX") {
            return Ok(Definition::DropIndex(Box::new(self.drop_index()?)));
        }
        if self.eat("ERROR TABLE") {
            self.expect("FOR")?;
            return self.object_name().map(Definition::DropErrorTable);
        }
        let temporary = self.eat("TEMPORARY");
        if temporary && !self.at("TABLE") && !self.is_stored {
            return Err(self.expected("TABLE"));
        }
        let kind = self
            .object_kind()
            .ok_or_else(|| self.unknown_object("TABLE, VIEW, INDEX, MACRO or DATABASE"))?;
        let (if_exists, names) = (self.eat_foreign("IF EXISTS"), self.list(Self::object_name)?);
        if let Some(second) = names.get(1) {
            self.note(Spelling::FurtherObjects, self.since(second.span()));
        }
        let signature =
            (kind == ObjectKind::Function && self.at("(")).then(|| self.signature()).transpose()?;
        self.note_if_next("CASCADE|RESTRICT");
        let cascade = self.eat_choice(&[("CASCADE", true), ("RESTRICT", false), ("ALL", false)])
            == Some(true);
        Ok(Definition::Drop(DropObjects { kind, names, if_exists, cascade, temporary, signature }))
    }

    fn drop_index(&mut self) -> Parsed<DropIndex> {
        let if_exists = self.eat_foreign("IF EXISTS");
        self.eat("ALL");
        let (database, index) = if self.at("(") {
            (None, IndexRef::Columns(self.names()?))
        } else {
            let name = self.object_name()?;
            (name.database, IndexRef::Name(name.name))
        };
        let columns = if let IndexRef::Columns(columns) = &index { &columns[..] } else { &[] };
        let order = self.index_order(columns)?;
        if matches!(index, IndexRef::Columns(_)) && !self.at("ON") {
            return Err(self.expected("ON"));
        }
        let table = self.after("ON", Self::object_name)?;
        if let (None, IndexRef::Name(name)) = (&table, &index) {
            self.note(Spelling::IndexWithoutTable, name.span);
        }
        self.eat_foreign("CASCADE|RESTRICT");
        Ok(DropIndex { database, index, order, table, if_exists })
    }

    pub fn rename(&mut self) -> Parsed<Definition> {
        self.advance();
        let kinds = [
            ("TABLE", ObjectKind::Table),
            ("VIEW", ObjectKind::View),
            ("MACRO", ObjectKind::Macro),
        ];
        let kind = self.eat_choice(&kinds).or_else(|| self.routine_kind());
        let kind = kind.ok_or_else(|| self.unknown_object("TABLE, VIEW, MACRO or PROCEDURE"))?;
        let from = self.object_name()?;
        self.expect_to()?;
        Ok(Definition::Rename(Box::new(Rename {
            kind,
            from,
            to: self.object_name()?,
            if_exists: false,
        })))
    }

    /// The TO or AS before a new name.
    pub fn expect_to(&mut self) -> Parsed<()> {
        if self.eat("AS") { Ok(()) } else { self.expect("TO") }
    }

    pub fn comment(&mut self) -> Parsed<Definition> {
        self.advance();
        self.eat("ON");
        if let (Some(feature), Lexeme::Word) = (self.unsupported_object(), self.ahead(1).kind) {
            return Err(self.unsupported(feature));
        }
        let target =
            if self.eat("COLUMN") || (self.ahead(1).text == "." && self.ahead(3).text == ".") {
                let (table, column) = self.qualified_name()?;
                CommentTarget::Column { table, column }
            } else {
                CommentTarget::Object { kind: self.object_kind(), name: self.object_name()? }
            };
        let has_text = self.eat_any(&["AS", "IS"]) || self.kind() == Lexeme::String;
        let text = if self.eat("NULL") {
            Some(String::new())
        } else {
            has_text.then(|| self.string()).transpose()?
        };
        Ok(Definition::Comment(Box::new(Comment { target, text })))
    }
}

/// The columns of one of a compressed join index's two groups.
fn ungrouped(item: SelectItem) -> Vec<SelectItem> {
    match item {
        SelectItem::Expr { expr: Expr { kind: ExprKind::Row(columns), .. }, .. } => {
            columns.into_iter().map(|expr| SelectItem::Expr { expr, alias: None }).collect()
        }
        item => vec![item],
    }
}
