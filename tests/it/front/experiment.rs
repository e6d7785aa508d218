//! `ampsim experiment`: its rows, its expectations, its mistakes, and its ways of ending with the
//! same results.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{Folder, Ran};

/// 3 × 2 × 2 × 2 points on 6 common set-ups, with a query that writes before one that would see it.
const SWEEP: &str = r#"
setup = [
    { file = "tables.sql" },
    "INSERT INTO part SELECT n, RANDOM(1, 9) FROM generate_series(1, ${parts}) AS g (n)",
]

[variables]
parts = 60

[variants.plain]
[variants.indexed]
setup = "CREATE INDEX (qty) ON part"

[queries]
purge = "DELETE FROM part WHERE id <= 20"
count = "SELECT COUNT(*) FROM part HAVING COUNT(*) = ${parts}"
total = "SELECT SUM(a.qty) FROM part a JOIN part b ON b.id = a.qty"

[sweep]
amps = [1, 2, 4]
seed = { from = 1, to = 2 }
enable_bnl = [true, false]

[[expect]]
same_answer = ["variant", "amps", "enable_bnl"]
query = ["purge", "count"]
"#;
const TABLES: &str =
    "CREATE TABLE part (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id);\n";
const SETUP: &str = "setup = '''
CREATE TABLE part (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id);
INSERT INTO part SELECT n, n MOD 2 FROM generate_series(1, 100) AS g (n);
'''
";

fn sweep() -> Folder {
    Folder::new().with("in/e.toml", SWEEP).with("in/tables.sql", TABLES)
}

fn file(text: &str) -> Folder {
    Folder::new().with("in/e.toml", text)
}

impl Folder {
    fn experiment(&self, flags: &[&str]) -> Ran {
        self.ampsim(&[&["experiment", "in/e.toml"], flags].concat())
    }

    /// Less their real times.
    fn results(&self, out: &str) -> Vec<Value> {
        let mut rows: Vec<Value> =
            serde_json::from_slice(&self.read(&format!("{out}/results.json"))).unwrap();
        rows.iter_mut()
            .for_each(|row| drop(row.as_object_mut().unwrap().remove("wall_us").unwrap()));
        rows
    }

    fn column(&self, name: &str) -> Value {
        self.results("e-results").iter().map(|row| row[name].clone()).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    fn journal_lines(&self, name: &str) -> usize {
        let path = self.0.path().join("e-results/journal").join(name);
        std::fs::read(path).unwrap_or_default().iter().filter(|byte| **byte == b'\n').count()
    }
}

#[test]
fn every_example_meets_its_expectations() {
    let examples =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/experiments")).unwrap();
    let paths = examples.map(|entry| entry.unwrap().path().display().to_string());
    let paths: Vec<String> = paths.filter(|path| path.ends_with(".toml")).collect();
    assert!(paths.len() >= 3);
    for path in paths {
        let folder = Folder::new();
        assert_eq!(
            folder.ampsim(&["experiment", &path, "--out", "out"]).exits(0).err,
            "",
            "{path}"
        );
        let report = String::from_utf8(folder.read("out/report.html")).unwrap();
        assert!(report.contains("<svg") && report.contains("Simulated time ("), "{path}");
    }
}

#[test]
fn there_is_a_row_for_each_point_and_query_and_writes_stay_in_their_own() {
    let folder = sweep();
    folder.experiment(&["--check"]).exits(0).shows("72 rows at 24 points, on 12 set-ups");
    assert!(!folder.has("e-results"));
    folder.experiment(&[]).exits(0).shows("72 rows; 1 of 1 expectations met");
    let rows = folder.results("e-results");
    assert_eq!(rows.len(), 72);
    for (at, row) in rows.iter().enumerate() {
        let point = at / 3;
        let wanted = json!([
            point + 1,
            ([1, 2, 4][point / 8]),
            1 + point / 4 % 2,
            (["on", "off"][point / 2 % 2])
        ]);
        assert_eq!(json!([row["point"], row["amps"], row["seed"], row["enable_bnl"]]), wanted);
        assert_eq!(row["variant"], ["plain", "indexed"][point % 2]);
        assert_eq!(row["result_rows"], [20, 1, 1][at % 3], "{row}");
    }
    assert_ne!(rows[2]["answer"], rows[4 * 3 + 2]["answer"], "another seed gives other data");
    assert!(rows[0]["index_writes"] == 0 && rows[3]["index_writes"] != 0);

    let csv = folder.read("e-results/results.csv");
    let mut csv = csv::Reader::from_reader(&csv[..]);
    let header = csv.headers().unwrap().clone();
    assert_eq!(
        csv.records()
            .zip(&rows)
            .map(|(record, row)| {
                for (name, field) in
                    header.iter().zip(&record.unwrap()).filter(|(name, _)| *name != "wall_us")
                {
                    let cell = if row[name].is_null() {
                        String::new()
                    } else {
                        row[name].to_string().replace('"', "")
                    };
                    assert_eq!(field, cell, "{name}");
                }
            })
            .count(),
        72
    );
}

#[test]
fn the_figures_are_those_of_a_script_with_the_same_flags() {
    let query = "SELECT a.id FROM part a JOIN part b ON b.id = a.qty";
    let sweeps = "amps = [3]\nblock_bytes = [128, '1kB']\nmessage_bytes = [64, 4096]";
    let folder = file(&format!("{SETUP}[queries]\nq = '{query}'\n[sweep]\n{sweeps}"));
    folder.experiment(&[]).exits(0);
    assert_eq!(folder.column("block_bytes"), json!([128, 128, 1024, 1024]));
    for row in folder.results("e-results") {
        let settings = format!(
            "SET block_bytes = {}; SET message_bytes = {};",
            row["block_bytes"], row["set_message_bytes"]
        );
        let ran = folder.run(
            &format!("{settings}\n{}{query};", super::PARTS),
            &["--amps", "3", "--format", "json"],
        );
        for (name, count) in ran.json().last().unwrap()["counters"].as_object().unwrap() {
            assert_eq!(row[name], *count, "{name}");
        }
    }
}

#[test]
fn three_shards_give_the_rows_of_one_run() {
    // With one set-up for all, it is the queries that are dealt out.
    for flags in [SWEEP.to_owned(), SWEEP.replace("[1, 2, 4]", "[4]").replace("to = 2", "to = 1")] {
        let folder = sweep().with("in/e.toml", flags);
        folder.experiment(&["--out", "whole", "--threads", "1"]).exits(0);
        let whole = folder.results("whole");
        for shard in ["3/3", "1/3"] {
            folder.experiment(&["--shard", shard]).exits(0).shows("wait for");
            assert!(!folder.has("e-results/results.csv"));
        }
        folder.experiment(&["--merge"]).exits(8).complains(&format!("lack {} of", whole.len() / 3));
        folder.experiment(&["--shard", "2/3", "--out", "apart", "--threads", "3"]).exits(0);
        folder.experiment(&["--out", "merged", "--merge", "e-results", "apart"]).exits(0);
        assert_eq!(folder.results("merged"), whole);
        folder.experiment(&["--shard", "2/3"]).exits(0);
        assert_eq!(folder.results("e-results"), whole);
        assert_eq!(
            ["1-of-3.jsonl", "2-of-3.jsonl", "3-of-3.jsonl"].map(|name| folder.journal_lines(name)),
            [whole.len() / 3; 3]
        );
    }
}

#[test]
fn a_killed_run_resumes_to_the_rows_of_one_run() {
    let folder = sweep();
    folder.experiment(&["--out", "whole"]).exits(0);
    let mut command = folder.command(&["experiment", "in/e.toml", "--threads", "1"]);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while folder.journal_lines("1-of-1.jsonl") < 5 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    // Wherever the kill fell, the last line is cut as if it had fallen inside that write.
    let mut journal = folder.read("e-results/journal/1-of-1.jsonl");
    journal.truncate(journal.iter().rposition(|byte| *byte == b'\n').unwrap() - 40);
    let folder = folder.with("e-results/journal/1-of-1.jsonl", journal);
    let kept = folder.journal_lines("1-of-1.jsonl");
    folder.experiment(&[]).exits(0).complains(&format!("{kept} of 72 measurements are kept"));
    assert_eq!(folder.results("e-results"), folder.results("whole"));
    folder.experiment(&[]).exits(0).complains("72 of 72");
    assert_eq!(folder.journal_lines("1-of-1.jsonl"), 72 + 1);
}

#[test]
fn an_edit_runs_again_just_what_it_touches() {
    let text = "setup = { file = 'a.sql' }\n[queries]\nall = 'SEL * FROM part'\nfew = 'SEL * FROM \
        part WHERE id < 2'\n[sweep]\namps = [1]";
    let load = ".IMPORT VARTEXT ',' FILE = ids.txt\n.REPEAT *\nUSING (id VARCHAR(9)) INSERT INTO \
        part VALUES (:id, 0);";
    let mut folder = file(text)
        .with("in/a.sql", format!("{TABLES}.RUN FILE = b.sql"))
        .with("in/b.sql", load)
        .with("in/ids.txt", "1\n2\n");
    folder.experiment(&[]).exits(0);
    for (name, content, runs, rows) in [
        ("e.toml", format!("# A remark\n{text}"), 0, json!([2, 1])),
        ("e.toml", text.replace("< 2", "< 3"), 1, json!([2, 2])),
        ("ids.txt", "1\n5\n6\n".to_owned(), 2, json!([3, 1])),
        ("b.sql", format!("{load}\nINSERT INTO part VALUES (0, 0);"), 2, json!([4, 2])),
        ("a.sql", TABLES.to_owned(), 2, json!([0, 0])),
        ("e.toml", text.replace("< 2", "< 3").replace("[1]", "[1, 2]"), 2, json!([0, 0, 0, 0])),
    ] {
        let before = folder.journal_lines("1-of-1.jsonl");
        folder = folder.with(&format!("in/{name}"), &content);
        folder.experiment(&[]).exits(0);
        assert_eq!(
            (folder.journal_lines("1-of-1.jsonl") - before, folder.column("result_rows")),
            (runs, rows),
            "{content}"
        );
    }
    assert_eq!(folder.experiment(&["--seed", "5"]).exits(0).err, "");
    assert_eq!(folder.column("seed"), json!([5, 5, 5, 5]));
    folder.experiment(&["--amps", "5"]).exits(2).complains("amps is swept");
}

#[test]
fn an_unmet_expectation_fails_the_run_and_names_its_line_and_rows() {
    let design = format!(
        "{SETUP}[queries]
one = 'SELECT qty FROM part WHERE id = ${{id}}'
pair = '/*+ MergeJoin(a b) */ SELECT a.id FROM part a JOIN part b ON b.id = a.id'
[variants.odd]
variables = {{ id = 7 }}
[variants.'even-id']
variables = {{ id = 8 }}
[sweep]
amps = [2, 4]
[[expect]]
"
    );
    let mut folder = Folder::new();
    for (expectation, complaint) in [
        ("that = 'block_reads <= 1'\nquery = 'one'", ""),
        ("that = 'block_reads < 1'\nquery = 'one'", "one at variant=odd, amps=2: 1 against 1"),
        ("that = 'amps_used * 2 - 1 = (${amps} + amps) - 1'\nquery = 'pair'", ""),
        ("that = 'amps_used <= 2'\nwhere = ['amps < 4', 'variant = odd']", ""),
        ("that = 'amps_used <= 2'\nvariant = 'odd'", "Not met in 1 of 4 tests"),
        ("that = \"messages = 'even-id'.messages\"", ""),
        ("that = 'messages < odd.messages'", "Not met in 4 of 4 tests"),
        (
            "that = ['join_method = merge', 'join_method has merge', 'join_method != \
             hash']\nquery = 'pair'",
            "",
        ),
        ("that = 'join_method = hash'\nquery = 'pair'", "amps=4: merge"),
        ("that = 'join_method = merge'", "amps=2: no join"),
        ("that = 'amps / 8 * 4 == 1 / 2 * amps'", ""),
        ("that = 'spool_bytes < 4 * 1_024 * 1024 * 1024 - -1'", ""),
        ("that = 'amps_used BETWEEN 1 AND amps AND id IN (7, 8)'", ""),
        ("that = 'ROUND(amps / 3, 1) = 0.7'\nwhere = 'amps = 2 AND variant = even-id'", ""),
        ("that = 'id = 7'\nwhere = \"variant <> 'even-id' OR (amps > 4)\"", ""),
        ("that = 'amps_used = 1 OR odd.join_method has merge'", ""),
        ("that = 'amps < 4 OR id = 7'", "one at variant=even-id, amps=4: amps is 4, id is 8"),
        ("that = '1 / (amps - 2) > 0'", "amps=2: 2. Invalid calculation: division by zero."),
        ("that = 'CAST(amps / 8 AS DECIMAL(3, 2)) IN (0.25, 0.5)'", ""),
        ("same_answer = 'amps'", ""),
        ("same_answer = true\nquery = 'pair'", ""),
        (
            "same_answer = true",
            "one at variant=even-id, amps=2: other values, beside one at variant=odd, amps=2",
        ),
    ] {
        folder = folder.with("in/e.toml", format!("{design}{expectation}"));
        let ran = folder.experiment(&[]);
        match complaint {
            "" => ran.exits(0),
            _ => ran.exits(8).complains(complaint).complains("e.toml:15:"),
        };
        assert_eq!(folder.results("e-results").len(), 8);
    }
}

#[test]
fn answers_are_equal_whatever_their_order_padding_and_numeric_type() {
    let folder = file(&format!(
        "{SETUP}[queries]
a = \"SELECT id, CAST('x' AS CHAR(5)), 0.3 FROM part ORDER BY id\"
b = \"SELECT CAST(id AS DECIMAL(9,2)), 'x', 1e-1 + 2e-1 FROM part ORDER BY 1 DESC\"
twice = \"SELECT CASE id WHEN 2 THEN 1 ELSE id END, 'x', 0.3 FROM part\"
null = 'SELECT NULL'
word = \"SELECT 'NULL'\""
    ));
    folder.experiment(&[]).exits(0);
    let answers = folder.column("answer");
    assert!(
        answers[0] == answers[1] && answers[0] != answers[2] && answers[3] != answers[4],
        "{answers}"
    );
}

#[test]
fn the_digest_of_an_answer_is_fixed() {
    // By md5sum: the row `["7","x",null]` gives c791e49fdab2d8ea, which is N in decimal, and the
    // count of rows with each result's sum, `[1,[N]]`, gives the answer.
    let folder = file("queries.q = \"SELECT 7, 'x', NULL\"");
    folder.experiment(&[]).exits(0);
    assert_eq!(folder.column("answer"), json!(["h62363dc87327e31e"]));
}

#[test]
fn a_failed_query_fails_the_run_unless_it_was_expected_to() {
    let text = format!(
        "{SETUP}[queries]\nq = '''\nSELECT 1;\nSELECT 6 / ${{d}};\n'''\n[sweep]\nd = [0, 2]\n"
    );
    let folder = file(&text);
    folder.experiment(&[]).exits(8).complains("e.toml:8:").complains("In q at d=0.");
    assert_eq!(
        [folder.column("error_code"), folder.column("result_rows")],
        [json!([2618, 0]), json!([null, 2])]
    );
    let allowed = format!("{text}[[expect]]\nwhere = 'd = 0'\nthat = 'error_code = 2618'");
    let folder = folder.with("in/e.toml", &allowed);
    folder.experiment(&[]).exits(0).complains("1 of 2 measurements are kept");
    let either = format!("{text}[[expect]]\nthat = 'error_code = 2618 OR result_rows = 2'");
    let folder = folder.with("in/e.toml", either);
    folder.experiment(&[]).exits(0).shows("1 of 1 expectations met");
    let folder = folder.with("in/e.toml", allowed.replace("INTO part", "INTO prat"));
    folder
        .experiment(&[])
        .exits(8)
        .complains("e.toml:3:13")
        .complains("In the set-up of q at d=0 and 1 more row.");
}

#[test]
fn each_mistake_is_reported_with_its_line_before_anything_runs() {
    // Each follows two lines, the first of which would leave a file behind if it ran.
    for (text, line, complaint) in [
        ("titel = 'x'", 3, "Did you mean title?"),
        ("amps = ", 3, "not valid TOML"),
        ("amps = [1, 2]", 3, "under [sweep]"),
        ("profile = 'teradta'", 3, "Did you mean teradata?"),
        ("[settings]\nenable_bln = false", 4, "Did you mean enable_bnl?"),
        ("[settings]\nspill = 7", 4, "on or off"),
        ("[sweep]\nbnl_bacth_size = [1]", 4, "Did you mean bnl_batch_size?"),
        ("[sweep]\namps = [1,\n  5000]", 5, "from 1 to 4,096"),
        ("[sweep]\namps = [2, 2]", 4, "has 2 twice"),
        ("[sweep]\namps = []", 4, "no values"),
        ("[sweep]\ntitle = 'x'", 4, "above the first [heading]"),
        ("amps = 2\n[sweep]\namps = [1]", 3, "is swept"),
        ("[sweep]\nseed = { from = 1, to = 1e12 }", 4, "limit of 10,000"),
        ("[sweep]\nseed = { from = 1, to = 9, step = 0 }", 4, "above 0"),
        (
            "[sweep]\namps = { from = 1, to = 99 }\nseed = { from = 1, to = 9999 }",
            5,
            "limit of 100,000",
        ),
        ("[variables]\nmessages = 1", 4, "cannot be named"),
        ("queries.b = 'SEL ${row}'\nvariables.rows = 1", 3, "Did you mean rows?"),
        ("queries.b = 'SEL ${'\n[[expect]]\nquery = 'b'\nthat = 'steps = 1'", 3, "${name}"),
        ("queries.b = ' -- none'", 3, "is empty"),
        (
            "queries.b = 'SEL ${n}'\nvariants.x.variables.n = 1\nvariants.y = {}",
            3,
            "variant y gives no value",
        ),
        ("[variants.x]\nvariables.n = 1", 4, "No SQL uses ${n}"),
        ("queries.b = '''\nSEL 1;\nSEL 1 FORM t;'''", 5, "Syntax error"),
        ("queries.b = \"\"\"SEL 1;\\n\\\n  SEL 2;\nSEL 1 +;\"\"\"", 5, "Syntax error"),
        ("queries.b = '''SEL ${n};\nSEL 1 +;'''\nvariables.n = \"1\\n\\n\"", 4, "Syntax error"),
        ("queries.b = 'SEL 1 ${op} 2'\nsweep.op = ['+', 'plus']", 3, "Syntax error"),
        ("queries.b = 'SET enable_bln = off'", 3, "Did you mean enable_bnl?"),
        ("queries.b = '.TCPH 1'", 3, "Did you mean .TPCH?"),
        ("queries.b = { file = 'none.sql' }", 3, "Cannot read"),
        ("queries.b = 'q.sql'", 3, "{ file = \"q.sql\" }"),
        ("[[expect]]\nthat = 'blok_reads < 2'", 4, "Did you mean block_reads?"),
        ("[[expect]]\nthat = 'block_reads 2'", 4, "The condition is not valid. Syntax error"),
        ("[[expect]]\nthat = 'block_reads + 2'", 4, "A condition is needed"),
        ("[[expect]]\nthat = 'steps = 1; SELECT 1'", 4, "Syntax error"),
        ("[[expect]]\nthat = 'steps = 1 OR variant = defualt'", 4, "Did you mean default?"),
        ("[[expect]]\nthat = 'NO_SUCH(steps) = 1'", 4, "The condition is not valid."),
        ("[[expect]]\nthat = 'join_method = marge'", 4, "Did you mean merge?"),
        ("[[expect]]\nthat = 'steps < old.steps'", 4, "no variant named old"),
        (
            "[variants.fast]\n[[expect]]\nthat = 'steps < 2'\nvariant = 'fats'",
            6,
            "Did you mean fast?",
        ),
        ("[[expect]]\nthat = 'steps < 2'\nquery = 'zzz'", 5, "no query named zzz"),
        ("[[expect]]\nthat = 'steps < 2'\nwhere = 'amps > 8'", 3, "No row"),
        ("[[expect]]\nthat = 'steps < 2'\nwhere = 'steps > 8'", 5, "cannot use a counter"),
        ("[[expect]]\nsame_answer = true", 4, "nothing to compare"),
        ("[[expect]]\nquery = 'a'", 3, "expects nothing"),
        ("[charts]\ny = ['mesages']", 4, "Did you mean messages?"),
        ("[charts]\nx = 'amps'", 4, "not a sweep"),
    ] {
        let folder =
            file(&format!("setup = '.EXPORT REPORT FILE = ran'\nqueries.a = 'SELECT 1'\n{text}\n"));
        folder
            .experiment(&[])
            .exits(2)
            .complains(&format!("e.toml:{line}:"))
            .complains(complaint)
            .complains("1 mistake.");
        assert!(!folder.has("ran") && !folder.has("e-results"), "{text}");
    }
    let folder = file("setup = { file = 'a.sql' }\nsead = 1\nqueries.a = 'SEL ${x}'")
        .with("in/a.sql", "SEL 1;\nSEL (;");
    folder
        .experiment(&[])
        .exits(2)
        .complains("a.sql:2:")
        .complains("e.toml:2:1")
        .complains("e.toml:3:18");
    file("").experiment(&[]).exits(2).complains("has no queries");
    sweep().experiment(&["--shard", "0/3"]).exits(2).complains("from 1 to N");
}

#[test]
fn ranges_and_variables_go_into_sql_as_they_were_meant() {
    let folder = file(
        "queries.q = \"SELECT 1 WHERE ${both} = '${x}, ${n}, $${x}'\"
variables.both = \"'${x}, ${n}, $' || '{x}'\"
sweep.x = { from = -0.2, to = 0.1, step = 0.1 }
sweep.n = [0, { from = 2, to = 7, times = 1.5 }]",
    );
    folder.experiment(&[]).exits(0);
    let rows = folder.results("e-results");
    assert_eq!(
        rows.iter().step_by(5).map(|row| row["x"].clone()).collect::<Value>(),
        json!([-0.2, -0.1, 0, 0.1])
    );
    // 2 × 1.5² is 4.5, which rounds to the even 4.
    assert_eq!(
        rows[..5].iter().map(|row| row["n"].clone()).collect::<Value>(),
        json!([0, 2, 3, 4, 7])
    );
    assert!(rows.iter().all(|row| row["result_rows"] == 1));
}

#[test]
fn a_file_saved_on_windows_is_the_same_experiment() {
    let folder = sweep().with("in/e.toml", SWEEP.replace("[1, 2, 4]", "[1]"));
    folder.experiment(&[]).exits(0);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows(TABLES).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = folder
        .with("in/e.toml", windows(&SWEEP.replace("[1, 2, 4]", "[1]")))
        .with("in/tables.sql", utf16);
    folder.experiment(&[]).exits(0).complains("24 of 24");
}

#[test]
fn names_stay_text_in_the_report_and_in_a_spreadsheet() {
    let folder = file(
        "title = '<img src=x>'\n[queries]\n'=1+1' = 'SELECT 1'\n[variants.'</svg><img \
         src=x>']\n[variants.b]",
    );
    let ran = folder.experiment(&["--format", "json"]);
    assert_eq!(ran.exits(0).json()[0]["query"], "=1+1");
    let [report, csv] = ["report.html", "results.csv"]
        .map(|name| String::from_utf8(folder.read(&format!("e-results/{name}"))).unwrap());
    assert!(
        !report.contains("<img") && report.contains("img src=x") && csv.contains(",\"'=1+1\",")
    );
}

#[test]
fn what_would_make_a_figure_mislead_is_warned_of() {
    let folder = file(
        "setup = '.OPEN two.db'\nqueries.q = '/*+ Set(spil off) */ SELECT 1'\nsweep.amps = [2, 4]",
    );
    folder.run(".SAVE two.db", &["--amps", "2"]).exits(0);
    let ran = folder.experiment(&[]);
    ran.exits(0)
        .complains("was not followed")
        .complains("2 AMPs, which the column amps does not show. In q at amps=4.");
}

#[test]
fn a_query_that_makes_no_request_is_not_taken_to_cost_nothing() {
    let folder = file(&format!("{SETUP}queries.q = '.SKEW part'"));
    folder.experiment(&[]).exits(8).complains("made no request").complains("e.toml:5:");
    assert_eq!(folder.column("block_reads"), json!([null]));
}

#[test]
fn an_edit_of_what_a_utility_or_assume_reads_runs_the_query_again() {
    let text = "setup = { file = 'a.sql' }\n[queries]\nall = 'SEL * FROM part'";
    let setup = format!(
        "{TABLES}.UTILITY FASTLOAD 'outer.fld'\nCREATE TABLE plan_only (id INTEGER);\n\
        .ASSUME plan_only FROM 'listed.txt'"
    );
    let load = "SET RECORD VARTEXT ',';\nDEFINE id (VARCHAR(9)) FILE = ids.txt;\n\
        BEGIN LOADING part ERRORFILES e1, e2;\nINSERT INTO part VALUES (:id, 0);\nEND LOADING;";
    let mut folder = file(text)
        .with("in/a.sql", setup)
        .with("in/outer.fld", ".RUN FILE = inner.fld")
        .with("in/inner.fld", load)
        .with("in/ids.txt", "1\n2\n")
        .with("in/listed.txt", "25/01/02 03:04:05 100 *");
    folder.experiment(&[]).exits(0);
    for (name, content, rows) in [
        ("ids.txt", "1\n2\n3\n".to_owned(), 3),
        ("inner.fld", format!("RECORD 3;\n{load}"), 1),
        ("listed.txt", "25/01/02 03:04:05 200 *".to_owned(), 1),
    ] {
        let before = folder.journal_lines("1-of-1.jsonl");
        folder = folder.with(&format!("in/{name}"), content);
        folder.experiment(&[]).exits(0);
        assert_eq!(folder.journal_lines("1-of-1.jsonl"), before + 1, "{name}");
        assert_eq!(folder.column("result_rows"), json!([rows]));
    }
}

#[test]
fn the_strict_flag_reaches_every_point() {
    let queries = "[queries]\nforeign = 'SELECT 1 LIMIT 1'";
    let folder = file(queries);
    folder.experiment(&[]).exits(0);
    folder.experiment(&["--strict"]).exits(8).complains("LIMIT");
    assert_eq!(folder.column("profile"), json!(["teradata"]));
    let folder = file(&format!("profile = 'yugabyte'\n{queries}"));
    folder.experiment(&["--strict"]).exits(8);
    assert_eq!(folder.column("profile"), json!(["yugabyte"]));
}
