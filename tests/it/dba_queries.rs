//! The queries on DBC that administrators pass around, with values that follow from the tables'
//! definitions.

use ampsim::Config;

use crate::support::Db;

/// On four AMPs. `visit` has 256 rows of 22 bytes, all on one AMP, and each AMP has a header of
/// 1,024 bytes.
const CLINIC: &str = "
    CREATE DATABASE clinic AS PERM = 400000;
    CREATE USER nurse FROM clinic AS PERM = 0, PASSWORD = secret, DEFAULT DATABASE = clinic;
    DATABASE clinic;
    CREATE MULTISET TABLE visit (id INTEGER, ward INTEGER) PRIMARY INDEX (ward);
    INSERT INTO visit SELECT n, 0 FROM generate_series(1, 256) AS g (n);
    CREATE SET TABLE patient, FALLBACK, DUAL BEFORE JOURNAL, FREESPACE = 15 PERCENT, \
    DATABLOCKSIZE = 32768 BYTES (
      site SMALLINT NOT NULL, id INTEGER NOT NULL, badge CHAR(6) NOT NULL,
      surname VARCHAR(20) CHARACTER SET UNICODE, fee DECIMAL(7,2) COMPRESS (0) CHECK (fee >= 0),
      CONSTRAINT one_badge PRIMARY KEY (badge), CONSTRAINT capped CHECK (fee < 100 * site))
    UNIQUE PRIMARY INDEX (id, site) INDEX by_name (surname);
    CREATE MULTISET TABLE stay (badge CHAR(6) REFERENCES patient (badge), arrived DATE) PRIMARY \
    INDEX (badge)
    PARTITION BY RANGE_N(arrived BETWEEN DATE '2024-01-01' AND DATE '2024-12-31' EACH INTERVAL \
    '1' MONTH, NO RANGE);
    CREATE VIEW busy AS SELECT ward, COUNT(*) AS visits FROM visit GROUP BY 1;
";

fn clinic() -> Db {
    let mut db =
        Db::with(Config::default().amps(4).threads(1).set("clock", "2024-03-01 08:30:15.5"));
    db.script(CLINIC);
    db
}

#[test]
fn space_and_skew() {
    clinic().check(&[
        // 4 × 1,024 + 256 × 22 bytes, and 100 × (1 − 2,432 ÷ 6,656).
        (
            "SELECT TableName, SUM(CurrentPerm), CAST(100 - AVG(CurrentPerm) / MAX(CurrentPerm) * \
             100 AS DECIMAL(5,2)) AS SkewFactor
             FROM DBC.TableSize WHERE DatabaseName = 'clinic' GROUP BY 1 ORDER BY SkewFactor \
             DESC, 1",
            "visit|9728|63.46; patient|4096|0.00; stay|4096|0.00",
        ),
        // The fullest AMP has 6,656 + 2 × 1,024 bytes.
        (
            "SEL DatabaseName, SUM(MaxPerm), SUM(CurrentPerm), MAX(CurrentPerm) * (HASHAMP() + 1),
                 CAST(SUM(CurrentPerm) / NULLIFZERO(SUM(MaxPerm)) * 100 AS DECIMAL(5,2)), \
                 MAX(MaxProfileSpool)
             FROM DBC.DiskSpaceV WHERE DatabaseName = 'clinic' GROUP BY 1",
            "clinic|400000|17920|34816|4.48|NULL",
        ),
        (
            "SELECT t.TableName, t.CreatorName, t.CreateTimeStamp, t.LastAccessTimeStamp, \
             SUM(s.CurrentPerm)
             FROM DBC.TablesVX t JOIN DBC.AllSpaceV s ON s.DatabaseName = t.DatabaseName AND \
             s.TableName = t.TableName
             GROUP BY 1, 2, 3, 4 QUALIFY RANK() OVER (ORDER BY SUM(s.CurrentPerm) DESC) = 1",
            "visit|ampsim|2024-03-01 08:30:15|NULL|9728",
        ),
    ]);
}

#[test]
fn tables_and_columns() {
    clinic().check(&[
        (
            "SELECT TableName, ProtectionType, JournalFlag, CheckOpt, BlockSize, \
             FreeSpacePercent, ParentCount, ChildCount,
                 NamedTblCheckCount, PrimaryKeyIndexId, PIColumnCount, PartitioningLevels
             FROM DBC.TablesV WHERE DatabaseName = 'clinic' AND TableKind = 't' AND TableName <> \
             'visit' ORDER BY 1",
            "patient|F|DN|N|32768|15|0|1|1|4|2|0; stay|N|NN|Y|NULL|NULL|1|0|0|NULL|1|1",
        ),
        (
            "SELECT TRIM(ColumnName) || ' ' || CASE ColumnType WHEN 'I' THEN 'INTEGER' WHEN 'I2' \
             THEN 'SMALLINT'
                 WHEN 'CF' THEN 'CHAR(' || TRIM(ColumnLength / CharType) || ')'
                 WHEN 'CV' THEN 'VARCHAR(' || TRIM(ColumnLength / CharType) || ')'
                 WHEN 'D' THEN 'DECIMAL(' || TRIM(DecimalTotalDigits) || ',' || \
                 TRIM(DecimalFractionalDigits) || ')'
                 ELSE ColumnUDTName END || CASE Nullable WHEN 'N' THEN ' NOT NULL' ELSE '' END
             FROM DBC.ColumnsV WHERE DatabaseName = 'clinic' AND TableName = 'patient' ORDER BY \
             ColumnId",
            "site SMALLINT NOT NULL; id INTEGER NOT NULL; badge CHAR(6) NOT NULL; surname \
             VARCHAR(20); fee DECIMAL(7,2)",
        ),
        (
            "SELECT ColumnName, ConstraintCount, ColumnConstraint, CompressValueList FROM \
             DBC.Columns
             WHERE ConstraintCount > 0 ORDER BY ColumnId",
            "site|1|NULL|NULL; fee|2|CHECK ( fee >= 0 )|(0)",
        ),
        (
            "SELECT v.ColumnName, v.ColumnType, v.Nullable, q.ColumnType FROM DBC.ColumnsV v JOIN \
             DBC.ColumnsQV q
             ON v.TableName = q.TableName AND v.ColumnId = q.ColumnId WHERE v.TableName = 'busy' \
             AND v.ColumnId = 1025",
            "ward|NULL|NULL|I",
        ),
        (
            "SELECT TableName FROM DBC.TablesV WHERE TableKind = 'V' \
             AND RequestText LIKE '%visit%'",
            "busy",
        ),
        (
            "SELECT Parent FROM DBC.ChildrenV WHERE Child = 'nurse' ORDER BY 1",
            "ampsim; clinic; DBC",
        ),
        (
            "SELECT OwnerName, DefaultDataBase, ProfileName FROM DBC.UsersV \
             WHERE UserName = 'nurse'",
            "clinic|clinic|NULL",
        ),
    ]);
}

#[test]
fn indexes_and_constraints() {
    clinic().check(&[
        (
            "SELECT TableName, UniqueFlag, MAX(CASE ColumnPosition WHEN 1 THEN TRIM(ColumnName) END)
                 || COALESCE(MAX(CASE ColumnPosition WHEN 2 THEN ',' || TRIM(ColumnName) END), '')
             FROM DBC.IndicesV WHERE DatabaseName = 'clinic' AND IndexType IN ('P', 'Q') GROUP BY \
             1, 2 ORDER BY 1",
            "patient|Y|id,site; stay|N|badge; visit|N|ward",
        ),
        (
            "SELECT IndexName, IndexType, IndexMode, UniqueOrPK FROM DBC.IndicesV \
             WHERE IndexNumber > 1 ORDER BY 1",
            "by_name|S|L|NULL; one_badge|K|H|K",
        ),
        (
            "SELECT p.TableName, c.ColumnName, p.DefinedCombinedPartitions FROM \
             DBC.PartitioningConstraintsV p
             JOIN DBC.ColumnsV c ON c.TableName = p.TableName AND c.PartitioningColumn = 'Y'",
            "stay|arrived|13",
        ),
        ("SELECT ChildTable, ParentTable, ParentKeyColumn, InconsistencyFlag \
          FROM DBC.All_RI_ParentsV", "stay|patient|badge|N"),
        (
            "SELECT ConstraintName, ConstraintText FROM DBC.Table_LevelConstraintsV",
            "capped|CONSTRAINT capped CHECK ( fee < 100 * site )",
        ),
    ]);
}

#[test]
fn stale_and_missing_statistics() {
    let mut db = clinic();
    db.script(
        "COLLECT STATISTICS COLUMN (ward), COLUMN (id, ward) AS pair ON visit;
         SET clock = '2024-04-10 00:00:00';
         COLLECT STATISTICS COLUMN (badge) ON stay;",
    );
    db.check(&[
        (
            "SELECT TableName, ColumnName, CURRENT_DATE - CAST(LastCollectTimeStamp AS DATE) AS \
             age FROM DBC.StatsV
             WHERE age > 30 AND StatsId <> 0 AND ValidStats = 'T' ORDER BY ExpressionCount",
            "visit|ward|40; visit|id,ward|40",
        ),
        (
            "SELECT t.TableName FROM DBC.TablesV t LEFT JOIN DBC.TableStatsV s
             ON s.DatabaseName = t.DatabaseName AND s.TableName = t.TableName
             WHERE t.DatabaseName = 'clinic' AND t.TableKind IN ('T', 'O') AND s.RowCount IS NULL",
            "patient",
        ),
        // One value in 256 rows.
        (
            "SELECT UniqueValueCount / RowCount, IndexNumber FROM DBC.ColumnStatsV \
             WHERE TableName = 'visit'",
            "0.00390625|1",
        ),
        (
            "SELECT StatsName, FieldIdList, UniqueValueCount FROM DBC.MultiColumnStatsV",
            "pair|1025,1026|256",
        ),
    ]);
}

#[test]
fn costly_requests_and_unused_tables() {
    let mut db = clinic();
    db.script("SET QUERY_BAND = 'app=audit;' FOR SESSION;\nSELECT * FROM busy");
    let join = "SELECT COUNT(*) FROM visit a, visit b WHERE a.id < b.id";
    let outcome = db.run(join);
    let cpu_us: Vec<f64> = outcome.per_amp().iter().map(|amp| amp.cpu_us).collect();
    let impact_us = 4.0 * cpu_us.iter().copied().fold(0.0, f64::max);
    let io = outcome.counters().block_accesses();
    db.check(&[
        (
            &format!(
                "SELECT TOP 1 QueryText, StatementGroup, NumJoinSteps, TotalIOCount, AbortFlag, \
                 DelayTime, WDName,
                     CAST(ABS(MaxAMPCPUTime * MaxNumMapAMPs * 1E6 - {impact_us:E}) AS INTEGER)
                 FROM DBC.QryLogV WHERE CAST(StartTime AS DATE) = DATE AND \
                 GetQueryBandValue(QueryBand, 0, 'app') = 'audit'
                 ORDER BY AMPCPUTime + ParserCPUTime DESC"
            ),
            &format!("{join}|Select|1|{io}|F|NULL|NULL|0"),
        ),
        (
            "SELECT COUNT(*) FROM DBC.QryLogV WHERE ElapsedTime <> ((FirstRespTime - StartTime) \
             HOUR(4) TO SECOND(6))",
            "0",
        ),
        (
            "SELECT o.ObjectTableName, o.ObjectType, SUM(o.FreqofUse) FROM DBC.DBQLObjTbl o
             JOIN DBC.DBQLogTbl q ON q.ProcID = o.ProcID AND q.QueryID = o.QueryID
             WHERE q.StatementType = 'Select' GROUP BY 1, 2 ORDER BY 1",
            "busy|Viw|1; visit|Tab|3",
        ),
        (
            "SELECT TableName FROM DBC.TablesV t WHERE DatabaseName = 'clinic' AND NOT EXISTS \
             (SELECT * FROM DBC.QryLogObjectsV
             WHERE ObjectDatabaseName = t.DatabaseName AND ObjectTableName = t.TableName) \
             ORDER BY 1",
            "patient; stay",
        ),
        (
            "SELECT UserName, DefaultDataBase, LogonDate, LogonTime, Transaction_Mode, QueryBand \
             FROM DBC.SessionInfoV
             WHERE SessionNo = SESSION",
            "ampsim|clinic|2024-03-01|83015|T|=S> app=audit;",
        ),
    ]);
}

/// Rows are made with only the columns that a request reads, in whatever way it reads them.
#[test]
fn each_column_read_alone_is_as_under_a_star() {
    let mut db = clinic();
    db.script("COLLECT STATISTICS COLUMN (ward) ON visit");
    for view in ["TablesV", "DiskSpaceV", "StatsV"] {
        let all = db.run(&format!("SELECT * FROM DBC.{view}"));
        for (position, column) in all.columns().iter().enumerate() {
            let name = column.name();
            let mut expected: Vec<String> =
                all.rows().map(|row| row[position].to_string()).collect();
            expected.sort();
            for sql in [
                format!("SELECT \"{name}\" FROM DBC.{view}"),
                format!("WITH v AS (SELECT * FROM DBC.{view}) SELECT \"{name}\" FROM v"),
                format!(
                    "SELECT v.\"{name}\" FROM (SELECT 1 AS n) AS one LEFT JOIN DBC.{view} AS v \
                     ON n = 1"
                ),
            ] {
                let mut found = db.rows(&sql);
                found.sort();
                assert_eq!(found, expected, "{sql}");
            }
        }
    }
    db.script(
        "CREATE TABLE history AS (SELECT * FROM DBC.QryLogV) WITH DATA PRIMARY INDEX (QueryID)",
    );
    assert_eq!(db.row("SELECT MIN(RequestNum), COUNT(WDName) FROM history"), "1|0");
    assert_eq!(db.row("SELECT COUNT(*) FROM DBC.DBCInfoV"), "3");
}
