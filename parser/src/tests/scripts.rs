//! Splitting scripts, reading dot commands, and highlighting.

use crate::ast::CompareOp;
use crate::script::*;
use crate::{TokenClass, highlight};

fn texts(script: &str) -> Vec<&str> {
    split(script).map(|item| item.text).collect()
}

#[test]
fn items_know_their_lines() {
    let script = "\u{FEFF}-- a; b\r\nSEL ';\r\n'; SEL 2;\r\n.QUIT 4 -- why\r\n/* ; */\r\n/*+ h \
        */\r\nSEL 3 -- end";
    let items: Vec<_> = split(script).map(|item| (item.line, item.kind, item.text)).collect();
    let (sql, command) = (ItemKind::Sql, ItemKind::Command);
    assert_eq!(
        items,
        [
            (2, sql, "SEL ';\r\n'"),
            (3, sql, "SEL 2"),
            (4, command, ".QUIT 4"),
            (6, sql, "/*+ h */\r\nSEL 3")
        ]
    );
}

#[test]
fn a_semicolon_that_starts_a_line_joins_statements() {
    assert_eq!(
        texts("SEL 1\n;SEL 2\n; SEL 3;\nSEL 4\n;\nSEL 5"),
        ["SEL 1\n;SEL 2\n; SEL 3", "SEL 4", "SEL 5"]
    );
}

#[test]
fn bodies_keep_their_semicolons() {
    for definition in [
        "REPLACE MACRO m (a INT) AS (\nSEL 1;\nSEL 2;\n)",
        "CREATE PROCEDURE p () BEGIN IF a THEN SEL CASE WHEN b THEN 1 END; END IF; DEL t; END",
        "CREATE OR REPLACE FUNCTION f () RETURNS INT AS $$ SEL 1; DEL t; $$ LANGUAGE sql",
    ] {
        assert_eq!(texts(&format!("{definition};\nSEL 9;")), [definition, "SEL 9"]);
    }
    assert_eq!(texts("SEL (1; SEL 2;"), ["SEL (1", "SEL 2"]);
}

#[test]
fn a_command_ends_with_its_line_or_a_semicolon() {
    assert_eq!(
        texts(".TPCH 1; SEL 1;\n= 2\n.SEPARATOR ';'\n.A -\n b"),
        [".TPCH 1", "SEL 1", "= 2", ".SEPARATOR ';'", ".A -\n b"]
    );
    assert_eq!(
        texts(".COMPARE SEL a\nFROM t;\n.COMPARE SEL 1\nSEL 2"),
        [".COMPARE SEL a\nFROM t", ".COMPARE SEL 1", "SEL 2"]
    );
}

#[test]
fn a_password_reaches_neither_a_command_nor_sql() {
    assert_eq!(
        parse_command(".logon host/ann,se'cr;et").unwrap(),
        Command::Logon { user: Some("ann".to_owned()) }
    );
    assert_eq!(texts(".LOGON h/u,se'cr;et\nSEL 1;").len(), 2);
    assert_eq!(texts(".LOGON h/u\nsecret\nSEL 1;"), [".LOGON h/u", "SEL 1"]);
    assert_eq!(texts(".LOGON h/u\nBT;"), [".LOGON h/u", "BT"]);
}

#[test]
fn input_is_complete_at_a_final_semicolon() {
    for input in ["", "-- a", "SEL 1; -- b", ".HELP", "SEL 1\n;"] {
        assert!(is_complete(input), "{input}");
    }
    for input in ["SEL 1", "SEL ';", "SEL 1; /* ;", "CM m AS (SEL 1;", "SEL 1; SEL 2", "/*+ h */"] {
        assert!(!is_complete(input), "{input}");
    }
}

#[test]
fn bteq_commands_are_typed() {
    let failed = Condition::Compare {
        left: Operand::ErrorCode,
        op: CompareOp::NotEq,
        right: Operand::Number(0),
    };
    let quit = Action::Command(Box::new(Command::Quit(Some(Operand::ErrorCode))));
    let severities = vec![
        Severity { codes: vec![1, 2], severity: 0 },
        Severity { codes: Vec::new(), severity: 8 },
    ];
    for (text, command) in [
        (
            ".if errorcode<>0 then .exit errorcode;",
            Command::If { condition: failed.clone(), action: Some(quit) },
        ),
        (
            ".IF ERRORCODE NE 0 THEN DEL t",
            Command::If { condition: failed.clone(), action: Some(Action::Sql("DEL t".into())) },
        ),
        (".ELSEIF ERRORCODE != 0 THEN", Command::ElseIf { condition: failed, action: None }),
        (".RUN FILE=../a-1.sql", Command::Run { path: "../a-1.sql".into(), skip: 0 }),
        (
            ".IMPORT VARTEXT FILE = 'a b', SKIP=1",
            Command::Import(Import { path: "a b".into(), delimiter: '|', quote: None, skip: 1 }),
        ),
        (".REPEAT * PACK 5", Command::Repeat { count: None, pack: Some(5) }),
        (".REMARK 'a//b'", Command::Remark("a\nb".into())),
        (".SEPARATOR 2", Command::Set(Setting::Separator("  ".into()))),
        (
            ".SET ERRORLEVEL (1, 2) SEVERITY 0, UNKNOWN SEVERITY 8",
            Command::Set(Setting::Severities(severities)),
        ),
        ("=3", Command::Again(3)),
    ] {
        assert_eq!(parse_command(text), Ok(command), "{text}");
    }
    assert_eq!(
        parse_command(".WIDTH wide").unwrap_err().message,
        "expected a whole number, found 'wide'"
    );
}

#[test]
fn other_commands_come_back_as_arguments() {
    let Ok(Command::Other(command)) = parse_command(".load d.t FROM 'a''s.csv' SKIP=2;") else {
        panic!()
    };
    let arguments: Vec<_> =
        command.arguments.iter().map(|argument| argument.text.as_str()).collect();
    assert_eq!(arguments, ["d.t", "FROM", "a's.csv", "SKIP", "=", "2"]);
    assert_eq!(
        (command.name.as_str(), command.rest.as_str()),
        ("load", "d.t FROM 'a''s.csv' SKIP=2")
    );
}

#[test]
fn unfinished_text_is_highlighted() {
    use TokenClass::{Command, Comment, Keyword, Name, Number, String, Symbol};
    let classes: Vec<_> =
        highlight(".compare sel a, 1 /* b */ 'c").map(|(class, _)| class).collect();
    assert_eq!(classes, [Symbol, Command, Keyword, Name, Symbol, Number, Comment, String]);
}
