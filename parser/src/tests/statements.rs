//! The trees of statements.

use super::{pairs, shape, statement};
use crate::ast::*;
use crate::parse_request;
use crate::script::{ItemKind, parse_command, split};

fn definition(sql: &str) -> Definition {
    let StatementKind::Definition(definition) = statement(sql) else { panic!("{sql}") };
    *definition
}

#[test]
fn the_whole_dialect_parses() {
    for item in split(include_str!("dialect.sql")) {
        let error = match item.kind {
            ItemKind::Sql => parse_request(item.text).err(),
            ItemKind::Command => parse_command(item.text).err(),
        };
        assert_eq!(error, None, "{}", item.text);
    }
}

#[test]
fn spellings_give_one_tree() {
    let lines = "
        SEL a WHERE b ORDER BY a FROM t QUALIFY c => SELECT a FROM t WHERE b QUALIFY c ORDER BY a
        SELECT a FROM t GROUP BY (a, b) => SELECT a FROM t GROUP BY a, b
        SELECT a FROM t FETCH FIRST 3 ROWS ONLY => SELECT a FROM t LIMIT 3
        SELECT * FROM a JOIN b JOIN c ON x ON y => SELECT * FROM a INNER JOIN (b JOIN c ON x) ON y
        SELECT * FROM a LEFT JOIN b ON x JOIN c ON y => SELECT * FROM (a LEFT OUTER JOIN b ON x) \
        JOIN c ON y
        SELECT k, RANK(a) FROM t GROUP BY 1 => SELECT k, RANK() OVER (PARTITION BY k ORDER BY a \
        DESC) FROM t
        SELECT (SELECT RANK(a)) FROM t GROUP BY k => SELECT (SELECT RANK() OVER (ORDER BY a \
        DESC)) FROM t GROUP BY k
        INS t (1, , 'a') => INSERT INTO t VALUES (1, NULL, 'a')
        UPD x FROM t x, s SET a = s.a => UPDATE t AS x SET a = s.a FROM s
        DEL x FROM s, t x WHERE p => DELETE FROM t AS x USING s WHERE p
        DELETE t ALL => TRUNCATE t
        CT t (a INT PRIMARY KEY) => CREATE TABLE t (PRIMARY KEY (a), a int4)
        ALTER TABLE a RENAME TO b => RENAME TABLE a TO b
        COLLECT STATS t COLUMN a => COLLECT STATISTICS INDEX (a) ON t
        SET x TO DEFAULT => RESET x";
    for (written, meant) in pairs(lines) {
        assert_eq!(shape(&statement(written)), shape(&statement(meant)), "{written}");
    }
}

#[test]
fn intersect_binds_tighter_than_union() {
    let query = crate::parse_query("SEL 1 UNION ALL SEL 2 INTERSECT SEL 3 MINUS SEL 4").unwrap();
    let QueryBody::SetOperations { rest, .. } = query.body else { panic!() };
    let operators: Vec<_> = rest.iter().map(|operation| (operation.op, operation.all)).collect();
    assert_eq!(operators, [(SetOperator::Union, true), (SetOperator::Except, false)]);
    assert!(matches!(rest[0].operand, QueryBody::SetOperations { .. }));
}

#[test]
fn table_options_are_kept_in_a_form_that_parses_again() {
    let sql =
        "CT t ,fallback, no  before\njournal, checksum=default, DATABLOCKSIZE = 1.5 KBYTES (a INT)";
    let Definition::CreateTable(table) = definition(sql) else { panic!() };
    let inert = vec!["NO BEFORE JOURNAL".to_owned(), "CHECKSUM = DEFAULT".to_owned()];
    assert_eq!(
        table.options,
        TableOptions { fallback: Some(true), block_size: Some(BlockSize::Bytes(1536)), inert }
    );
}

#[test]
fn stored_text_can_be_sliced_out() {
    let sql = "CREATE MACRO m AS ( SEL 1; SEL 2; )";
    let Definition::CreateMacro(created) = definition(sql) else { panic!() };
    assert_eq!(created.body_span.text(sql), " SEL 1; SEL 2; ");
    let sql = "CV v AS LOCK ROW FOR ACCESS SEL a FROM t ORDER BY a WITH CHECK OPTION";
    let Definition::CreateView(view) = definition(sql) else { panic!() };
    assert_eq!(view.query.span.text(sql), "SEL a FROM t ORDER BY a");
}

#[test]
fn a_password_is_not_in_the_tree() {
    assert!(!shape(&definition("CREATE USER u AS PASSWORD = secret, PERM = 1")).contains("SECRET"));
}

#[test]
fn statistics_values_carry_their_labels() {
    let sql = "COLLECT STATS COLUMN (a) ON t VALUES (/** Summary **/ /* Version  */ 6, /* MinVal \
        */ -1, NULL,\n)";
    let StatementKind::Statistics(collect) = statement(sql) else { panic!() };
    let StatisticsStatement::Collect(CollectStatistics { values: Some(values), .. }) = *collect
    else {
        panic!()
    };
    let read: Vec<_> =
        values.into_iter().map(|value| (value.labels.join("|"), value.value)).collect();
    let expected = [
        ("Summary|Version", Literal::Integer(6)),
        ("MinVal", Literal::Integer(-1)),
        ("", Literal::Null),
    ];
    assert_eq!(read, expected.map(|(labels, value)| (labels.to_owned(), value)));
}

#[test]
fn explain_covers_the_request() {
    let request = parse_request("EXPLAIN (ANALYZE, COSTS OFF) SEL 1; SEL 2;").unwrap();
    let explain = request.explain.unwrap();
    assert_eq!((explain.mode, request.statements.len()), (ExplainMode::Analyze, 2));
    assert!(
        matches!(&explain.options[..], [ExplainOption { name, on: false }] if name.is("costs"))
    );
}

#[test]
fn a_bad_hint_leaves_the_others_readable() {
    let sql = "/*+ HashJion(a b) MergeJoin(a) Rows(a b #10) */ \
        SELECT /*+ LEFT_TO_RIGHT_ENABLED=false */ 1";
    let hints = parse_request(sql).unwrap().hints;
    let texts: Vec<_> = hints.iter().map(|hint| hint.span.text(sql)).collect();
    assert_eq!(
        texts,
        ["HashJion(a b)", "MergeJoin(a)", "Rows(a b #10)", "LEFT_TO_RIGHT_ENABLED=false"]
    );
    assert!(
        matches!(&hints[0].kind, HintKind::Unreadable { reason, .. } if reason.contains("HASHJOIN"))
    );
    assert!(matches!(&hints[1].kind, HintKind::Unreadable { .. }));
    assert!(matches!(
        &hints[2].kind,
        HintKind::Rows { correction, .. } if *correction == RowsCorrection::Exactly(10.0)
    ));
    assert!(matches!(
        &hints[3].kind,
        HintKind::Set { name, value } if name.is("swap_outer_join") && value == "false"
    ));
}
