//! GRANT and REVOKE. There is no access control, but the privileges on a table, view, macro or
//! routine are kept with it, for the tools that compare them with what they should be.

use parser::ast::{self, ObjectKind};

use super::Ddl;
use crate::engine::outcome::StatementKind;
use crate::error::Result;
use crate::sql::catalog::{Database, Object, Right, Rights, same_name};

/// Each privilege's name, its code in the dictionary, and the kinds of object that have it.
const PRIVILEGES: [(&str, &str, &[&str]); 22] = [
    ("SELECT", "R", &["table", "view"]),
    ("INSERT", "I", &["table", "view"]),
    ("UPDATE", "U", &["table", "view"]),
    ("DELETE", "D", &["table", "view"]),
    ("REFERENCES", "RF", &["table"]),
    ("INDEX", "IX", &["table"]),
    ("STATISTICS", "ST", &["table"]),
    ("DUMP", "DP", &["table"]),
    ("RESTORE", "RS", &["table"]),
    ("CREATE TRIGGER", "CG", &["table"]),
    ("DROP TRIGGER", "DG", &["table"]),
    ("DROP TABLE", "DT", &["table"]),
    ("DROP VIEW", "DV", &["view"]),
    ("EXECUTE", "E", &["macro"]),
    ("DROP MACRO", "DM", &["macro"]),
    ("EXECUTE PROCEDURE", "PE", &["procedure"]),
    ("ALTER PROCEDURE", "AP", &["procedure"]),
    ("DROP PROCEDURE", "PD", &["procedure"]),
    ("EXECUTE FUNCTION", "EF", &["function"]),
    ("ALTER FUNCTION", "AF", &["function"]),
    ("DROP FUNCTION", "DF", &["function"]),
    ("SHOW", "SH", &["table", "view", "macro", "procedure", "function"]),
];

impl Ddl<'_, '_> {
    pub(super) fn grant(&mut self, grant: &ast::Grant) -> Result<StatementKind> {
        let kind = if grant.is_revoke { StatementKind::Revoke } else { StatementKind::Grant };
        let object = self.granted_object(grant)?;
        let codes = object.as_ref().and_then(|object| privilege_codes(grant, object.noun()));
        let (Some(mut object), Some(codes)) = (object, codes) else {
            let notice = "ampsim has no access control, so this has no effect.";
            return self.skip(kind, notice.to_owned());
        };
        let mut rights = object.rights().to_vec();
        for grantee in &grant.grantees {
            for code in &codes {
                let right = Right {
                    grantee: grantee.text.clone(),
                    code: (*code).to_owned(),
                    grantor: self.dispatcher.catalog.user().to_owned(),
                    is_grantable: grant.grant_option,
                };
                apply(grant, right, &mut rights);
            }
        }
        object.set_rights(rights.into());
        self.dispatcher.catalog.put(object);
        let notice = "DBC.AllRightsV lists privileges, but ampsim does not enforce them.";
        self.dispatcher.notify(notice.to_owned());
        Ok(kind)
    }

    /// For a user that is dropped, so that a later one of its name starts with nothing.
    pub(super) fn revoke_all_from(&mut self, grantee: &str) {
        let is_of_grantee = |right: &Right| same_name(&right.grantee, grantee);
        let catalog = &mut *self.dispatcher.catalog;
        let objects = catalog.databases().flat_map(Database::objects);
        let granted: Vec<Object> =
            objects.filter(|object| object.rights().iter().any(is_of_grantee)).cloned().collect();
        for mut object in granted {
            let others = object.rights().iter().filter(|right| !is_of_grantee(right));
            let others: Rights = others.cloned().collect();
            object.set_rights(others);
            catalog.put(object);
        }
    }

    /// `None` for a database, and for whatever else keeps no privileges.
    fn granted_object(&self, grant: &ast::Grant) -> Result<Option<Object>> {
        let Some(ast::GrantedObject { kind, name }) = &grant.object else { return Ok(None) };
        let catalog = &self.dispatcher.catalog;
        let is_database =
            || name.database.is_none() && catalog.database(name.name.as_str()).is_ok();
        let found = match kind {
            Some(ObjectKind::Database | ObjectKind::User) => return Ok(None),
            None if is_database() => return Ok(None),
            Some(ObjectKind::Function) => catalog.object_of_kind(ObjectKind::Function, name),
            // A function is kept under its SPECIFIC name.
            _ => catalog.object_named(name).or_else(|missing| {
                catalog.object_of_kind(ObjectKind::Function, name).map_err(|_| missing)
            }),
        };
        let is_system = |name: &str| catalog.database(name).is_ok_and(|found| found.is_system());
        if name.database.as_ref().is_some_and(|database| is_system(database.as_str())) {
            return Ok(None);
        }
        match found {
            Ok(object) => Ok(Some(object.clone())),
            Err(missing) if self.dispatcher.statement.settings.strict => Err(missing),
            Err(_) => Ok(None),
        }
    }
}

/// `None` unless each privilege is one that this kind of object has as a whole.
fn privilege_codes(grant: &ast::Grant, noun: &str) -> Option<Vec<&'static str>> {
    let possible = PRIVILEGES.iter().filter(|(_, _, nouns)| nouns.contains(&noun));
    let all = possible.clone().map(|(_, code, _)| *code);
    if matches!(grant.privileges.as_slice(), [only] if only == "ALL" || only == "ALL PRIVILEGES") {
        return Some(all.collect());
    }
    let code_of = |written: &String| {
        // EXECUTE and DROP need not repeat the kind of object.
        let in_full = format!("{written} {}", noun.to_uppercase());
        let found = possible.clone().find(|(name, ..)| name == written || *name == in_full);
        found.map(|(_, code, _)| *code)
    };
    let named: Vec<&str> = grant.privileges.iter().map(code_of).collect::<Option<_>>()?;
    Some(all.filter(|code| named.contains(code) != grant.is_all_but).collect())
}

fn apply(grant: &ast::Grant, right: Right, rights: &mut Vec<Right>) {
    let is_same =
        |held: &Right| held.code == right.code && same_name(&held.grantee, &right.grantee);
    match (rights.iter().position(is_same), grant.is_revoke) {
        (Some(at), false) => rights[at].is_grantable |= right.is_grantable,
        (None, false) => rights.push(right),
        (Some(at), true) if grant.grant_option => rights[at].is_grantable = false,
        (Some(at), true) => drop(rights.remove(at)),
        (None, true) => {}
    }
}
