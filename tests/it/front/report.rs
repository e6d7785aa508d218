//! The HTML report of a run. `tools/check_report.py` looks at it in a browser.

use super::{Folder, PARTS};

const JOIN: &str = "SELECT /*+ MergeJoin(a b) */ COUNT(*) FROM part a JOIN part b ON a.qty = b.id;";

fn report(script: &str, flags: &[&str]) -> String {
    let folder = Folder::new().with("job.sql", script);
    folder.ampsim(&[&["run", "job.sql", "--report", "job.html"], flags].concat());
    String::from_utf8(folder.read("job.html")).unwrap()
}

/// What lies between the first `start` and the next `end`.
#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in\n{text}"));
    rest.split(end).next().unwrap()
}

fn request(page: &str, number: usize) -> &str {
    between(page, &format!("<h2>Request {number}</h2>"), "<h2>")
}

fn fact<'a>(section: &'a str, name: &str) -> &'a str {
    between(section, &format!("<dt>{name}</dt><dd>"), "</dd>")
}

#[test]
fn a_join_gets_every_figure_and_the_counts_that_json_gives() {
    let folder = Folder::new();
    let ran = folder.run(&format!("{PARTS}{JOIN}"), &["--report", "r.html", "--format", "json"]);
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    let (join, requests) = (request(&page, 3), ran.exits(0).json());
    for title in
        ["Plan", "Estimates against actuals", "Heat map", "Timeline", "Messages between AMPs"]
    {
        assert!(join.contains(&format!("<h3>{title}")), "{title}");
    }
    let count = |at: usize, name: &str| requests[at]["counters"][name].as_u64().unwrap();
    for (name, counter) in
        [("Block reads", "block_reads"), ("Messages", "messages"), ("Rows moved", "rows_moved")]
    {
        assert_eq!(fact(join, name), count(2, counter).to_string());
        assert_eq!(fact(&page, name), (0..3).map(|at| count(at, counter)).sum::<u64>().to_string());
    }
    assert!(
        join.contains(&format!("{} messages went from AMP to AMP", count(2, "cross_amp_messages")))
    );
    assert!(
        between(&page, "<h2>Tables</h2>", "</table>")
            .contains("<td>UPI (id)</td><td class=\"n\">100</td>")
    );
}

#[test]
fn the_amp_that_gets_every_row_is_named_everywhere() {
    let script = "CREATE MULTISET TABLE t (k INTEGER, pad CHAR(900));
        INSERT INTO t SELECT 7, 'x' FROM generate_series(1, 2000) AS g (n);
        SELECT COUNT(pad) FROM t;
        SELECT HASHAMP(HASHBUCKET(HASHROW(7)));";
    let amp = &super::run(script, &["--format", "json"]).json()[3]["rows"][0][0];
    let page = report(script, &[]);
    assert!(request(&page, 3).contains(&format!("waits for AMP {amp}")));
    assert!(
        between(request(&page, 3), "<h3>Timeline", "</figure>")
            .contains(&format!("Step 1, AMP {amp}:"))
    );
    assert!(page.contains(&format!(
        "AMP {amp} has the most: 2,000 rows. The dashed line is the average, 250."
    )));
}

#[test]
fn names_data_and_errors_stay_text_and_passwords_stay_out() {
    let name = "</script><img src=x onerror=alert(1)>";
    let page = report(
        &format!(
            "CREATE USER u AS PERM = 0, PASSWORD = hunter2;
             CREATE TABLE \"{name}\" (\"<img a>\" VARCHAR(60));
             INSERT INTO \"{name}\" VALUES ('{name}');
             SELECT * FROM \"<img b>\";
             SELECT * FROM \"{name}\" a JOIN \"{name}\" b ON a.\"<img a>\" = b.\"<img a>\";"
        ),
        &[],
    );
    assert!(page.contains("<h3>&#60;/script&#62;&#60;img src=x onerror=alert(1)&#62;</h3>"));
    assert!(page.contains("1 request failed.") && page.contains("Failure 3807"));
    for absent in ["<img", "</script", "://", "url(", "hunter2"] {
        assert!(!page.contains(absent), "{absent}");
    }
}

#[test]
fn the_dot_command_covers_the_requests_before_it() {
    let folder = Folder::new();
    let script = format!(
        ".REPORT empty.html\n{PARTS}{JOIN}\nEXPLAIN {JOIN}\n.report 'my report.html'\nSELECT 12345;"
    );
    folder.run(&script, &[]).exits(0).shows("Wrote the report to my report.html");
    let [empty, page] =
        ["empty.html", "my report.html"].map(|name| String::from_utf8(folder.read(name)).unwrap());
    assert!(empty.contains("No request has run."));
    assert_eq!(fact(&page, "Requests"), "4");
    assert!(request(&page, 3).contains("<h3>Messages between AMPs"));
    assert!(
        request(&page, 4).contains("only explained") && !request(&page, 4).contains("<h3>Timeline")
    );
}

#[test]
fn a_report_that_cannot_be_written_fails_the_run() {
    super::run("SELECT 1;", &["--report", "nowhere/r.html"])
        .exits(8)
        .complains("Cannot write nowhere/r.html");
    super::run(".REPORT nowhere/r.html", &[]).exits(8).complains("Cannot write nowhere/r.html");
}

#[test]
fn a_long_script_on_4096_amps_stays_under_5_mb_and_draws_its_costliest_request() {
    let scans = "SELECT qty, COUNT(*) FROM part GROUP BY 1;\n".repeat(12);
    let small = "SET bnl_batch_size = 7;\n".repeat(1000);
    let page = report(&format!("{PARTS}{scans}{small}{JOIN}\n{small}"), &["--amps", "4096"]);
    assert!(page.len() < 5_000_000, "{}", page.len());
    assert_eq!(fact(&page, "Requests"), "2,015");
    assert!(request(&page, 2 + 12 + 1000 + 1).contains("<h3>Plan"));
}

#[test]
fn requests_that_would_pass_5_mb_together_are_drawn_only_while_they_fit() {
    // Escaped, `<` takes five bytes. The SQL shown (8,000), the plan's text (20,000) and the answer
    // (10 rows of 20 values of 100) make 240 KB a request, or 5.8 MB for the 24 costliest.
    let columns = ["REPEAT('<', 100)"; 20].join(", ");
    let conditions: String =
        (0..10).map(|n| format!(" AND TRIM(id) <> '{n}{}'", "<".repeat(2000))).collect();
    let page = report(
        &(PARTS.to_owned()
            + &format!("SELECT {columns} FROM part WHERE id <= 10{conditions};\n").repeat(24)),
        &[],
    );
    assert!(page.len() < 5_000_000, "{}", page.len());
    assert!((10..24).contains(&page.matches("<h2>Request ").count()));
    assert!(request(&page, 2 + 24).contains("<h3>Plan"));
}
