//! The words of the dialect, and the quoting of names and strings that would be mistaken for them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use crate::lexer::{Lexeme, lex};

macro_rules! word_set {
    ($(#[$doc:meta])* $list:ident, $test:ident: $($word:literal)*) => {
        $(#[$doc])*
        const $list: &[&str] = &[$($word),*];

        pub(crate) fn $test(upper: &str) -> bool {
            matches!(upper, $($word)|*)
        }
    };
}

/// Whether the word after a `(` starts a conversion, as in `x (INTEGER)` and `x (TITLE 'y')`.
pub(crate) fn opens_conversion(upper: &str) -> bool {
    const OPENERS: &str = "BIGINT BLOB BYTE BYTEINT CASESPECIFIC CHAR CHARACTER CLOB CS DATE DEC \
        DECIMAL DOUBLE FLOAT FORMAT INT INTEGER INTERVAL LONG NAMED NOT NUMBER \
        NUMERIC REAL SMALLINT TIME TIMESTAMP TITLE UC UPPERCASE VARBYTE \
        VARCHAR";
    OPENERS.split(' ').any(|opener| opener == upper)
}

word_set! {
    /// Words that are names only when quoted, or after a dot.
    RESERVED, is_reserved_upper:
    "ALL" "AND" "AS" "BETWEEN" "BY" "CASE" "CREATE" "CURRENT_DATE" "CURRENT_TIME"
    "CURRENT_TIMESTAMP" "CURRENT_USER" "DEFAULT" "DISTINCT" "ELSE" "END" "EXCEPT" "FALSE" "FROM"
    "GROUP" "HAVING" "IN" "INTERSECT" "INTO" "IS" "JOIN" "LIKE" "MINUS" "NOT" "NULL" "ON" "OR"
    "ORDER" "QUALIFY" "SEL" "SELECT" "SET" "TABLE" "THEN" "TRUE" "UNION" "USING" "VALUES" "WHEN"
    "WHERE" "WITH"
}

word_set! {
    /// Words that may follow a table or a select item, and so are aliases only after AS.
    CLAUSE_WORDS, is_clause_word:
    "CROSS" "DELETE" "DROP" "EXPAND" "FETCH" "FOR" "FULL" "INDEX" "INNER" "INSERT" "LEFT" "LIMIT"
    "LOGGING" "NATURAL" "OFFSET" "OUTER" "PIVOT" "PRIMARY" "RETURNING" "RIGHT" "SAMPLE"
    "TABLESAMPLE" "UNIQUE" "UNPIVOT" "UPDATE" "WINDOW"
}

word_set! {
    /// Teradata's reserved words. Those that are not also in [`RESERVED`] are names here, unless
    /// `strict` is on.
    TERADATA_RESERVED, is_reserved_in_teradata:
    "ABORT" "ABORTSESSION" "ABS" "ACCESS_LOCK" "ACCOUNT" "ACOS" "ACOSH" "ADD" "ADD_MONTHS" "ADMIN"
    "AFTER" "AGGREGATE" "ALIAS" "ALL" "ALTER" "AMP" "AND" "ANSIDATE" "ANY" "ARGLPAREN" "AS" "ASC"
    "ASIN" "ASINH" "AT" "ATAN" "ATAN2" "ATANH" "ATOMIC" "AUTHORIZATION" "AVE" "AVERAGE" "AVG"
    "BEFORE" "BEGIN" "BETWEEN" "BIGINT" "BINARY" "BLOB" "BOTH" "BT" "BUT" "BY" "BYTE" "BYTEINT"
    "BYTES" "CALL" "CASE" "CASESPECIFIC" "CASE_N" "CAST" "CD" "CHAR" "CHAR2HEXINT" "CHARACTER"
    "CHARACTERS" "CHARACTER_LENGTH" "CHARS" "CHAR_LENGTH" "CHECK" "CHECKPOINT" "CLASS" "CLOB"
    "CLOSE" "CLUSTER" "CM" "COALESCE" "COLLATION" "COLLECT" "COLUMN" "COMMENT" "COMMIT" "COMPRESS"
    "CONNECT" "CONSTRAINT" "CONSTRUCTOR" "CONSUME" "CONTAINS" "CONTINUE" "CONVERT_TABLE_HEADER"
    "CORR" "COS" "COSH" "COUNT" "COVAR_POP" "COVAR_SAMP" "CREATE" "CROSS" "CS" "CSUM" "CT"
    "CTCONTROL" "CUBE" "CURRENT" "CURRENT_DATE" "CURRENT_ROLE" "CURRENT_TIME" "CURRENT_TIMESTAMP"
    "CURRENT_USER" "CURSOR" "CV" "CYCLE" "DATABASE" "DATABLOCKSIZE" "DATE" "DATEFORM" "DAY"
    "DEALLOCATE" "DEC" "DECIMAL" "DECLARE" "DEFAULT" "DEFERRED" "DEGREES" "DEL" "DELETE" "DESC"
    "DESCRIPTOR" "DETERMINISTIC" "DIAGNOSTIC" "DISABLED" "DISTINCT" "DO" "DOMAIN" "DOUBLE" "DROP"
    "DUAL" "DUMP" "DYNAMIC" "EACH" "ECHO" "ELSE" "ELSEIF" "ENABLED" "END" "EQ" "EQUALS" "ERROR"
    "ERRORFILES" "ERRORTABLES" "ESCAPE" "ET" "EXCEPT" "EXEC" "EXECUTE" "EXISTS" "EXIT" "EXP"
    "EXPAND" "EXPANDING" "EXPLAIN" "EXTERNAL" "EXTRACT" "FALLBACK" "FASTEXPORT" "FETCH" "FIRST"
    "FLOAT" "FLUSH" "FOR" "FOREIGN" "FORMAT" "FOUND" "FREESPACE" "FROM" "FULL" "FUNCTION" "GE"
    "GENERATED" "GET" "GIVE" "GO" "GOTO" "GRANT" "GRAPHIC" "GROUP" "GROUPING" "GT" "HANDLER" "HASH"
    "HASHAMP" "HASHBAKAMP" "HASHBUCKET" "HASHROW" "HAVING" "HELP" "HOUR" "ID2BIGINT" "IDENTITY" "IF"
    "IMMEDIATE" "IN" "INCONSISTENT" "INDEX" "INDICATOR" "INITIATE" "INNER" "INOUT" "INPUT" "INS"
    "INSERT" "INSTANCE" "INSTEAD" "INT" "INTEGER" "INTEGERDATE" "INTERSECT" "INTERVAL" "INTO" "IS"
    "ITERATE" "JAR" "JOIN" "JOURNAL" "KEY" "KURTOSIS" "LANGUAGE" "LARGE" "LE" "LEADING" "LEAVE"
    "LEFT" "LIKE" "LIMIT" "LN" "LOADING" "LOCAL" "LOCATOR" "LOCK" "LOCKING" "LOG" "LOGGING" "LOGON"
    "LONG" "LOOP" "LOWER" "LT" "MACRO" "MAP" "MAVG" "MAX" "MAXIMUM" "MCHARACTERS" "MDIFF" "MERGE"
    "METHOD" "MIN" "MINDEX" "MINIMUM" "MINUS" "MINUTE" "MLINREG" "MLOAD" "MOD" "MODE" "MODIFIES"
    "MODIFY" "MONITOR" "MONRESOURCE" "MONSESSION" "MONTH" "MSUBSTR" "MSUM" "MULTISET" "NAMED"
    "NATURAL" "NE" "NEW" "NEW_TABLE" "NEXT" "NO" "NONE" "NONTEMPORAL" "NORMALIZE" "NOT" "NOWAIT"
    "NULL" "NULLIF" "NULLIFZERO" "NUMBER" "NUMERIC" "OBJECT" "OBJECTS" "OCTET_LENGTH" "OF" "OFF"
    "OLD" "OLD_TABLE" "ON" "ONLY" "OPEN" "OPTION" "OR" "ORDER" "ORDERING" "OUT" "OUTER" "OVER"
    "OVERLAPS" "OVERRIDE" "PARAMETER" "PASSWORD" "PERCENT" "PERCENT_RANK" "PERM" "PERMANENT"
    "POSITION" "PRECISION" "PREPARE" "PRESERVE" "PRIMARY" "PRIVATE" "PRIVILEGES" "PROCEDURE"
    "PROFILE" "PROTECTION" "PUBLIC" "QUALIFIED" "QUALIFY" "QUANTILE" "QUEUE" "RADIANS" "RANDOM"
    "RANGE_N" "RANK" "READS" "REAL" "RECURSIVE" "REFERENCES" "REFERENCING" "REGR_AVGX" "REGR_AVGY"
    "REGR_COUNT" "REGR_INTERCEPT" "REGR_R2" "REGR_SLOPE" "REGR_SXX" "REGR_SXY" "REGR_SYY" "RELATIVE"
    "RELEASE" "RENAME" "REPEAT" "REPLACE" "REPLCONTROL" "REPLICATION" "REQUEST" "RESIGNAL" "RESTART"
    "RESTORE" "RESULT" "RESUME" "RET" "RETRIEVE" "RETURN" "RETURNS" "REVALIDATE" "REVOKE" "RIGHT"
    "RIGHTS" "ROLE" "ROLLBACK" "ROLLFORWARD" "ROLLUP" "ROW" "ROWID" "ROWS" "ROW_NUMBER" "SAMPLE"
    "SAMPLEID" "SCROLL" "SECOND" "SEL" "SELECT" "SESSION" "SET" "SETRESRATE" "SETS" "SETSESSRATE"
    "SHOW" "SIGNAL" "SIN" "SINH" "SKEW" "SMALLINT" "SOME" "SOUNDEX" "SPECIFIC" "SPOOL" "SQL"
    "SQLEXCEPTION" "SQLTEXT" "SQLWARNING" "SQRT" "SS" "START" "STARTUP" "STATEMENT" "STATISTICS"
    "STDDEV_POP" "STDDEV_SAMP" "STEPINFO" "STRING_CS" "SUBSCRIBER" "SUBSTR" "SUBSTRING" "SUM"
    "SUMMARY" "SUSPEND" "TABLE" "TAN" "TANH" "TBL_CS" "TD_ANYTYPE" "TD_AUTHID" "TD_HOST"
    "TD_ROWLOADID" "TD_VALIST" "TEMPORARY" "TERMINATE" "THEN" "THRESHOLD" "TIME" "TIMESTAMP"
    "TIMEZONE_HOUR" "TIMEZONE_MINUTE" "TITLE" "TO" "TOP" "TRACE" "TRAILING" "TRANSACTION"
    "TRANSACTIONTIME" "TRANSFORM" "TRANSLATE" "TRANSLATE_CHK" "TRIGGER" "TRIM" "TYPE" "UC"
    "UDTCASTAS" "UDTCASTLPAREN" "UDTMETHOD" "UDTTYPE" "UDTUSAGE" "UESCAPE" "UNDEFINED" "UNDO"
    "UNION" "UNIQUE" "UNTIL" "UNTIL_CHANGED" "UNTIL_CLOSED" "UPD" "UPDATE" "UPPER" "UPPERCASE"
    "USER" "USING" "VALIDTIME" "VALUE" "VALUES" "VARBYTE" "VARCHAR" "VARGRAPHIC" "VARIANT_TYPE"
    "VARYING" "VAR_POP" "VAR_SAMP" "VIEW" "VOLATILE" "WAIT" "WHEN" "WHERE" "WHILE" "WIDTH_BUCKET"
    "WITH" "WITHOUT" "WORK" "XMLPLAN" "YEAR" "ZEROIFNULL" "ZONE"
}

const OTHER_WORDS: &str = "\
    ABORT ACCESS ADD ALTER ALWAYS ANALYZE ANY ASC AT BEGIN BIGINT BLOB BOOLEAN BOTH BT BYTE \
    BYTEINT CASCADE \
    CASESPECIFIC CASE_N CAST CHAR CHARACTER CHECK CHECKSUM CLOB COLLECT COLUMN COMMENT COMMIT \
    COMPRESS \
    CONSTRAINT CUBE CURRENT DATA DATABASE DATABLOCKSIZE DATE DAY DECIMAL DEL DESC DIAGNOSTIC \
    DOUBLE EACH \
    ESCAPE ET EXCLUSIVE EXEC EXECUTE EXISTS EXPLAIN EXTRACT FALLBACK FILTER FIRST FLOAT FOLLOWING \
    FOREIGN \
    FORMAT GENERATED GLOBAL GRANT GROUPING HASH HELP HELPSTATS HOUR IDENTITY IF IGNORE ILIKE \
    INCLUDE INS INT \
    INTEGER INTERVAL JOURNAL KEY LAST LATIN LEADING LOCK LOCKING MACRO MATCHED MATERIALIZED MERGE \
    MINUTE MOD \
    MODIFY MONTH MULTISET NAMED NO NULLS NUMBER NUMERIC ONLY OVER OVERLAPS PARTITION PERCENT PERM \
    PRECEDING \
    PRECISION PRESERVE QUERY_BAND RANGE RANGE_N READ REAL RECURSIVE REFERENCES RENAME REPLACE \
    RESET REVOKE \
    ROLLBACK ROLLUP ROW ROWS SECOND SESSION SETS SHOW SMALLINT SOME SPOOL STATISTICS STATS \
    SUMMARY TEMPORARY \
    TEXT TIES TIME TIMESTAMP TITLE TO TOP TRAILING TRANSACTION TRUNCATE TRYCAST UNBOUNDED UNICODE \
    UNKNOWN UPD \
    UPPERCASE USER UUID VARBYTE VARCHAR VIEW VOLATILE WHY WITHIN WRITE YEAR ZONE";

/// The keywords in everyday use, in upper case, the reserved ones first.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    RESERVED.iter().chain(CLAUSE_WORDS).copied().chain(OTHER_WORDS.split(' '))
}

/// Whether `word`, in any letter case, is a name only when quoted.
pub fn is_reserved(word: &str) -> bool {
    is_reserved_upper(&word.to_ascii_uppercase())
}

/// The words that Teradata takes as names only when quoted, in upper case.
pub fn teradata_reserved_words() -> &'static [&'static str] {
    TERADATA_RESERVED
}

pub(crate) fn is_keyword(word: &str) -> bool {
    static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| keywords().collect());
    KEYWORDS.contains(word.to_ascii_uppercase().as_str())
}

/// `name` as it must be written to be read back as that name, wherever it stands, here or on
/// Teradata.
pub fn quote_identifier(name: &str) -> Cow<'_, str> {
    let upper = name.to_ascii_uppercase();
    let is_one_word = lex(name)
        .next()
        .is_some_and(|(kind, span)| kind == Lexeme::Word && span.text(name) == name);
    let opens_a_phrase = matches!(upper.as_str(), "LATERAL" | "LOCALTIME" | "LOCALTIMESTAMP");
    let is_taken =
        is_reserved_upper(&upper) || is_clause_word(&upper) || is_reserved_in_teradata(&upper);
    if is_one_word && !opens_a_phrase && !is_taken {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(format!("\"{}\"", name.replace('"', "\"\"")))
    }
}

/// `text` as a string literal.
pub fn quote_string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The candidates that `word` could be a slip for, the nearest first. All are in upper case.
pub(crate) fn near_misses<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Vec<&'a str> {
    let allowed = match word.len() {
        3..=6 => 1,
        7..=24 => 2,
        _ => return Vec::new(),
    };
    let mut near: Vec<_> = candidates
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .collect();
    near.sort_by_key(|(distance, _)| *distance);
    near.into_iter().map(|(_, candidate)| candidate).collect()
}
