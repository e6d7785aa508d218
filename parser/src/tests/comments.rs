//! A comment may stand wherever a blank may.

use super::shape;
use crate::lexer::lex;
use crate::parse_request;
use crate::script::{Boundaries, ItemKind, is_complete, parse_command, split};

const DIALECT: &str = include_str!("dialect.sql");

#[test]
fn comments_between_the_tokens_of_a_request_leave_it_whole_and_its_tree_the_same() {
    let tree = |sql: &str| parse_request(sql).map(|request| shape(&request)).map_err(drop);
    let mut parsed = 0;
    for item in split(DIALECT).filter(|item| item.kind == ItemKind::Sql) {
        let tokens: Vec<&str> = lex(item.text).map(|(_, span)| span.text(item.text)).collect();
        let expected = tree(&tokens.join(" "));
        parsed += usize::from(expected.is_ok());
        for comment in ["/**/", "/* it's; \"so\n-- ( */", " -- it's; /* \"so\n", " --\r\n"] {
            let sql = tokens.join(comment);
            assert_eq!(tree(&sql), expected, "{sql}");
            assert!(
                !is_complete(&sql) && is_complete(&format!("{sql}{comment};{comment}")),
                "{sql}"
            );
            for boundaries in [Boundaries::Semicolon, Boundaries::EndOfLine] {
                let script = format!("{comment}{sql}{comment};\nSEL 1;");
                let mut items = split(&script);
                items.boundaries = boundaries;
                assert_eq!(items.map(|item| item.text).collect::<Vec<_>>(), [&sql, "SEL 1"]);
            }
        }
    }
    assert!(parsed > 50, "only {parsed} requests parse with a blank between their tokens");
}

#[test]
fn comments_between_the_words_of_a_command_change_nothing() {
    let others = [
        ".IF ERRORCODE <> 0 THEN .QUIT 8",
        ".IF ERRORCODE = 0 THEN",
        ".LOGON ann ,secret",
        ".SET WIDTH 80",
    ];
    let commands =
        split(DIALECT).filter(|item| item.kind == ItemKind::Command).map(|item| item.text);
    for command in commands.chain(others).filter(|command| !command.contains("'a b")) {
        let words: Vec<&str> = command.split(' ').collect();
        let expected = shape(&parse_command(&words.join("            ")).unwrap());
        for ending in ["", " /* last */", " -- it's; the last"] {
            let script = format!("{}{ending}\nSEL 1;", words.join(" /* it's;*/ "));
            let items: Vec<_> = split(&script).collect();
            assert_eq!((items.len(), items[1].text), (2, "SEL 1"), "{script}");
            assert_eq!(shape(&parse_command(items[0].text).unwrap()), expected, "{script}");
        }
    }
}

#[test]
fn a_comment_is_told_from_a_path_and_a_password() {
    let texts = |script| split(script).map(|item| item.text).collect::<Vec<_>>();
    assert_eq!(
        texts(".RUN FILE = a/*.sql\n.QUIT/* why */8 --fail"),
        [".RUN FILE = a/*.sql", ".QUIT/* why */8"]
    );
    assert_eq!(texts(".LOGON ann /* a, b */ -- etl\nsecret\nSEL 1;"), [".LOGON ann", "SEL 1"]);
    assert_eq!(texts(".QUIT /* two\nlines */ SEL 1;"), [".QUIT", "SEL 1"]);
    assert_eq!(texts("SEL 1 /* two\nlines */; SEL 2;"), ["SEL 1", "SEL 2"]);
    assert_eq!(
        texts("* it's a note\nSEL 2\n* 3;\n  ** and \"another\nSEL 4;"),
        ["SEL 2\n* 3", "SEL 4"]
    );
}
