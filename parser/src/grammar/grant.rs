//! GRANT and REVOKE.

use super::Parser;
use crate::ast::{Definition, Grant, GrantedObject, ObjectName};
use crate::error::Parsed;
use crate::lexer::Lexeme;

impl Parser<'_> {
    pub fn grant_or_revoke(&mut self) -> Parsed<Definition> {
        let is_revoke = self.take(self.at("REVOKE"));
        let is_option_only = self.eat("GRANT OPTION FOR");
        let is_all_but = self.eat("ALL BUT");
        let privileges = self.list(|parser| Ok(parser.privilege()))?;
        let object = self.after("ON", Self::granted_object)?.flatten();
        // Teradata takes REVOKE ... TO, but no GRANT ... FROM.
        while !(self.eat("TO") || ((is_revoke || self.is_stored) && self.eat("FROM"))) {
            if self.at_statement_end() || self.at("FROM") {
                return Err(self.expected(if is_revoke { "FROM" } else { "TO" }));
            }
            self.skip();
        }
        let grantees = self.list(|parser| {
            parser.eat_any(&["ALL", "ROLE"]);
            parser.word()
        })?;
        let grant_option = is_option_only || self.eat("WITH GRANT OPTION");
        self.eat_pattern("WITH ADMIN|NULL OPTION|PASSWORD");
        let grant = Grant { is_revoke, privileges, is_all_but, object, grantees, grant_option };
        Ok(Definition::Grant(Box::new(grant)))
    }

    fn privilege(&mut self) -> String {
        let start = self.position;
        while !self.at_statement_end() && ![",", "ON", "TO", "FROM"].contains(&self.peek()) {
            self.skip();
        }
        self.normalised_since(start)
    }

    /// `None` for the forms that name no one object, such as `ON ALL TABLES IN SCHEMA s`.
    fn granted_object(&mut self) -> Parsed<Option<GrantedObject>> {
        let kind = self.object_kind();
        if !matches!(self.kind(), Lexeme::Word | Lexeme::QuotedName) || self.at("ALL") {
            return Ok(None);
        }
        let first = self.word()?;
        let name = match self.after(".", Self::word)? {
            Some(name) => ObjectName { database: Some(first), name },
            None => ObjectName { database: None, name: first },
        };
        // A function's parameters.
        if self.at("(") {
            self.skip();
        }
        Ok((self.at("TO") || self.at("FROM")).then_some(GrantedObject { kind, name }))
    }
}
