//! `.LINT` lists the places that Teradata would refuse.

use crate::front::{Folder, run};

const JOB: &str = "\
CREATE MULTISET TABLE dock (id INTEGER, class INTEGER) PRIMARY INDEX (id);
INSERT INTO dock VALUES (1, 2);
SELECT id % 2
FROM dock
WHERE id != 3 LIMIT 8;
ALTER TABLE dock MODIFY PRIMARY INDEX (\"class\");
";

const PLACES: [&str; 5] = [
    "1. Teradata refuses: line 1 of job.sql: class",
    "2. Teradata refuses: line 3 of job.sql: %",
    "3. Teradata refuses: line 5 of job.sql: !=",
    "4. Teradata refuses: line 5 of job.sql: LIMIT 8",
    "5. Teradata refuses: line 6 of job.sql: ALTER TABLE dock",
];

#[test]
fn every_place_of_the_session_is_listed_with_its_line() {
    let ran = Folder::new().with("job.sql", format!("{JOB}.LINT\n")).ampsim(&["run", "job.sql"]);
    ran.exits(0).shows("Fix: Write TOP 8 after SELECT.").shows("differently in 5 places.");
    PLACES.iter().for_each(|place| _ = ran.shows(place));
}

#[test]
fn a_script_is_read_without_changing_the_system() {
    for flags in [&[][..], &["--strict"]] {
        let ran = Folder::new()
            .with("job.sql", JOB)
            .run(".LINT FILE job.sql\nSELECT id FROM dock;", flags);
        ran.shows("differently in 5 places.").complains("3807");
        PLACES.iter().for_each(|place| _ = ran.shows(place));
    }
}

#[test]
fn one_request_is_read_even_if_it_has_no_plan() {
    let ran = run(".LINT CREATE TABLE t (a BOOLEAN,\n b TEXT);\nCREATE TABLE t (a INTEGER);", &[]);
    ran.exits(0).shows("line 1 of").shows("line 2 of").shows("differently in 2 places.");
}

#[test]
fn a_place_in_a_macro_is_reported_at_its_call() {
    let script = "CREATE MACRO m AS (SELECT 1 FROM (SELECT 1 AS a, 2 AS a) AS d;);\nEXEC m;\n.LINT";
    run(script, &[]).shows("Teradata refuses: line 2 of").shows("Error 3515.").shows("in 1 place.");
}
