//! What is refused, and how it is worded.

use super::pairs;
use crate::script::parse_command;
use crate::{Feature, SyntaxErrorKind, parse_request};

#[test]
fn an_error_says_what_was_expected_and_where() {
    let lines = "
        SELECT a, FROM t => FROM: expected an expression, found 'FROM'
        SELECT (a => : expected ')', found the end of the request
        SELECT 1 FROM t GROUP a => a: expected BY, found 'a'
        SELEC 1 => SELEC: expected a statement, found 'SELEC'; did you mean SELECT instead of \
        'SELEC'?
        SELECT a form t => t: expected the end of the statement, found 't'; did you mean FROM \
        instead of 'form'?
        CT t (a intger) => intger: expected a data type, found 'intger'; did you mean INTEGER \
        instead of 'intger'?
        CT t (order INT) => order: expected a name, found 'order', which is a name only in double \
        quotes
        SELECT 'a => ': this string has no closing quote
        SELECT 1 WHERE a WHERE b => WHERE: this SELECT already has a WHERE clause
        SELECT 'G'XB => 'G'XB: this is not a valid hexadecimal literal
        SELECT 1e999 => 1e999: this number is too large for a FLOAT";
    for (sql, expected) in pairs(lines) {
        let error = parse_request(sql).unwrap_err();
        assert_eq!(format!("{}: {error}", error.span.text(sql)), expected);
        assert_eq!(error.kind, SyntaxErrorKind::Syntax);
    }
}

fn example(feature: Feature) -> &'static str {
    match feature {
        Feature::TableFunction => "SEL * FROM TABLE (f(1) RETURNS (a INT)) AS t",
        Feature::Json => "CT t (a JSONB)",
        Feature::Xml => "SEL XMLELEMENT(NAME a)",
        Feature::Array => "CT t (a INT[])",
        Feature::Geospatial => "CT t (a ST_GEOMETRY)",
        Feature::UserType => "CREATE TYPE euro AS DECIMAL(8,2) FINAL",
        Feature::CharacterSet => "CT t (a CHAR CHARACTER SET KANJISJIS)",
        Feature::Collation => "SET SESSION COLLATION MULTINATIONAL",
        Feature::Temporal => "CURRENT VALIDTIME SEL a FROM t",
        Feature::TimeSeries => "CT t (a INT) PRIMARY TIME INDEX (TIMESTAMP(6))",
        Feature::Normalize => "ALTER TABLE t ADD NORMALIZE ON p",
        Feature::WithBy => "SEL a FROM t ORDER BY a WITH SUM(a) BY b",
        Feature::SelectInto => "SEL a INTO u FROM t",
        Feature::DistinctOn => "SEL DISTINCT ON (a) b FROM t",
        Feature::Lateral => "SEL * FROM t, LATERAL (SEL 1) u",
        Feature::TableSample => "SEL * FROM t TABLESAMPLE SYSTEM (1)",
        Feature::NamedWindow => "SEL SUM(a) OVER w FROM t WINDOW w AS ()",
        Feature::WindowFrame => "SEL SUM(a) OVER (ORDER BY a GROUPS 1 PRECEDING)",
        Feature::RankTies => "SEL RANK() OVER (ORDER BY a WITH TIES HIGH)",
        Feature::ShortRange => "SEL 1 WHERE a IN (1 TO 9)",
        Feature::Mlinreg => "SEL MLINREG(a, 3, b)",
        Feature::PivotForm => "SEL * FROM t PIVOT (SUM(a) FOR b IN (SEL c FROM u)) p",
        Feature::PatternOperator => "SEL a ~ 'x'",
        Feature::MixedInterval => "SEL INTERVAL '1 month 2 days'",
        Feature::CastAtZone => "SEL CAST(a AS TIMESTAMP AT LOCAL)",
        Feature::TableOperator => "SEL * FROM f (ON t) u",
        Feature::WithBeforeChange => "WITH a AS (SEL 1) DELETE FROM t",
        Feature::OnConflict => "INS t VALUES (1) ON CONFLICT DO NOTHING",
        Feature::Returning => "DELETE FROM t RETURNING a",
        Feature::ConditionalMerge => "MERGE t USING s ON a WHEN MATCHED AND b THEN DELETE",
        Feature::InsertPlacement => "INS t SEL * FROM u HASH BY RANDOM",
        Feature::AlterPartitions => {
            "ALTER TABLE t MODIFY PRIMARY INDEX DROP RANGE WHERE PARTITION = 1"
        }
        Feature::TransactionSetting => "BEGIN READ ONLY",
        Feature::TableLike => "CREATE TABLE a (LIKE b)",
        Feature::DropIdentity => "ALTER TABLE t DROP a IDENTITY",
        Feature::LoadIsolation => "SEL WITH DELETED ROWS a FROM t",
        Feature::DeclarativePartitioning => "CT t (a INT) PARTITION BY RANGE (a)",
        Feature::HashIndex => "CREATE HASH INDEX h (a) ON t",
        Feature::IndexForm => "CREATE INDEX ON t (lower(a))",
        Feature::ReferentialAction => "CT t (a INT REFERENCES p ON DELETE CASCADE)",
        Feature::GeneratedColumn => "CT t (a INT GENERATED ALWAYS AS (1) STORED)",
        Feature::QueueTable => "CT t, QUEUE (a TIMESTAMP)",
        Feature::ForeignTable => "CREATE MULTISET FOREIGN TABLE t",
        Feature::MaterializedView => "CREATE MATERIALIZED VIEW v AS SEL 1",
        Feature::Sequence => "CREATE SEQUENCE s",
        Feature::ExpressionStatistics => "COLLECT STATS COLUMN (SUBSTR(a, 1, 2)) AS s ON t",
        Feature::ExternalRoutine => "REPLACE PROCEDURE p () LANGUAGE C NO SQL EXTERNAL",
        Feature::TriggerForm => "CREATE TRIGGER g INSTEAD OF DELETE ON t (DEL u;)",
        Feature::AllocateCursor => "CREATE PROCEDURE p () ALLOCATE c CURSOR FOR PROCEDURE q",
        Feature::Cursor => "PREPARE p AS SEL 1",
        Feature::Savepoint => "SAVEPOINT s",
        Feature::Copy => "COPY t FROM 'f'",
        Feature::Administration => "CREATE ROLE r",
        Feature::QueryCapture => "INSERT EXPLAIN INTO q SEL 1",
        Feature::OutputFormat => "EXPLAIN (FORMAT JSON) SEL 1",
        Feature::OnlineHelp => "HELP 'SQL'",
        Feature::BinaryImport => ".IMPORT DATA FILE = f",
    }
}

#[test]
fn each_unsupported_feature_is_refused_by_name() {
    for feature in Feature::ALL {
        let text = example(*feature);
        let error = if text.starts_with('.') {
            parse_command(text).err()
        } else {
            parse_request(text).err()
        };
        let error = error.unwrap_or_else(|| panic!("{text} parsed"));
        assert_eq!(error.kind, SyntaxErrorKind::Unsupported, "{text}: {error}");
        assert!(error.message.ends_with(feature.name()), "{text}: {error}");
    }
}

#[test]
fn a_saved_definition_may_hold_what_new_text_may_not() {
    for sql in [
        "SELECT INTERVAL '1.5 months'",
        "SELECT '1.5 months'::INTERVAL",
        "SELECT STRING_AGG(s, ',' ORDER BY a) WITHIN GROUP (ORDER BY b) FROM t",
        "UPDATE x FROM t x (b) SET a = 1",
        "DROP TEMPORARY VIEW v",
        "DROP SUMMARY STATISTICS ON t",
        "GRANT SELECT ON t FROM PUBLIC",
    ] {
        let definition = format!("CREATE MACRO m AS ({sql};)");
        assert!(parse_request(&definition).is_err(), "{sql}");
        assert!(crate::stored::parse_request(&definition).is_ok(), "{sql}");
    }
}
