//! ampsim's own dot commands, and the tour.

use super::{Folder, PARTS, run};

#[test]
fn skew_draws_a_table_and_a_candidate_index() {
    let ran = run(&format!("{PARTS}.SKEW part"), &["--amps", "4"]);
    let rows = ran.lines()[2..6]
        .iter()
        .map(|line| line.split(' ').nth(1).unwrap().parse::<u32>().unwrap())
        .sum::<u32>();
    assert_eq!(rows, 100);
    // One value puts every row on one AMP of four.
    let script = format!("{PARTS}UPDATE part SET qty = 1;\n.SKEW ampsim.\"PART\" (qty)");
    run(&script, &["--amps", "4"])
        .shows("100 rows, skew 75.0%")
        .shows("4.00 times the average. No rows on 3 AMPs.");
    assert!(run(&script, &["--amps", "4096"]).exits(0).lines().len() < 40);
}

#[test]
fn compare_runs_each_plan_once_and_leaves_the_settings_alone() {
    let join = "SELECT a.id FROM part a JOIN part b ON a.qty = b.id WHERE a.id = 7;";
    let ran = run(&format!("{PARTS}.COMPARE {join}\n{join}\n.STEPS"), &[]);
    let lines = ran.exits(0).lines();
    let ways =
        &lines[3..lines.iter().position(|line| line.contains("optimizer's choice")).unwrap()];
    assert!(ways[0].starts_with("* NESTED"), "{ways:#?}");
    for method in ["MERGE", "BNL", "HASH", "PRODUCT"] {
        assert!(ways.iter().any(|way| way.starts_with(method)), "{ways:#?}");
    }
    assert_eq!(ways.iter().filter(|way| way.contains("NESTED")).count(), 1);
    assert!(lines.last().unwrap().contains("nested join"), "{lines:#?}");
}

#[test]
fn compare_skips_a_huge_product_and_refuses_a_write() {
    let script = "CREATE TABLE t AS (SELECT n FROM generate_series(1, 6000) AS g (n)) WITH DATA \
        UNIQUE PRIMARY INDEX (n);
        .COMPARE SELECT COUNT(*) FROM t a JOIN t b ON a.n = b.n;";
    run(script, &[])
        .exits(0)
        .shows("was not run: it would compare up to 36,000,000 pairs")
        .shows("Not possible here: NESTED");
    run(&format!("{PARTS}.COMPARE DELETE FROM part;\n.TABLES"), &[])
        .exits(8)
        .complains("one SELECT")
        .shows(" 100 ");
    run(".COMPARE SELECT 1\n  FROM nowhere;", &[]).complains("<command>:2:8");
}

#[test]
fn a_trace_follows_one_request() {
    let ran = run(
        &format!("{PARTS}.TRACE\nSELECT qty FROM part WHERE id = 7;\n.AMPS\nSELECT * FROM part;"),
        &["--amps", "1"],
    );
    ran.exits(0).shows("PE -> AMP 0").shows("AMP 0 -> PE");
    assert_eq!(ran.out.matches("reads block 0 of part").count(), 1);
}

#[test]
fn assumed_statistics_reach_the_plan() {
    let script = "CREATE TABLE sale (id BIGINT, shop INTEGER);\n.ASSUME sale ROWS 5000000000\n\
        .ASSUME sale COLUMN shop DISTINCT 1000 NULLS 0\nEXPLAIN SELECT * FROM sale WHERE shop = \
        7;\n.TABLES";
    run(script, &[]).exits(0).shows("5,000,000 ").shows("5,000,000,000 assumed");
    run(&format!("{PARTS}.ASSUME part ROWS many"), &[])
        .exits(8)
        .complains("found 'many'")
        .complains("Usage: .ASSUME");
}

#[test]
fn help_knows_commands_functions_settings_and_errors() {
    let ran = run(
        ".HELP skew\n.HELP oreplace\n.HELP enable_bnl\n.HELP 2801\n.SET bnl_batch_size \
         7\n.SETTINGS batch_size",
        &[],
    );
    ran.exits(0)
        .shows(".SKEW table")
        .shows("skewness")
        .shows("SELECT OREPLACE(")
        .shows("SET enable_bnl = off;");
    assert!(
        ran.shows("Duplicate unique prime key")
            .lines()
            .iter()
            .any(|line| line.starts_with("bnl_batch_size 7 "))
    );
    run(".HELP skwe", &[]).exits(8).complains("Did you mean SKEW?");
    run(".TABELS", &[]).exits(8).complains("Did you mean .TABLES?");
}

#[test]
fn help_explains_a_concept_by_any_of_its_names() {
    for (topic, words) in [
        ("nested", "NESTED join\n"),
        ("Nested Joins", "NESTED join\n"),
        ("bnl", "batched nested loop"),
        ("spool", "Temporary rows"),
        ("primary indexes", "decide which AMP"),
        ("shared-nothing", "its own memory"),
        ("hint", "/*+ ... */"),
        ("concepts", "Skew"),
    ] {
        run(&format!(".HELP {topic}"), &[]).exits(0).shows(words);
    }
    run(".HELP skew", &[]).shows("Unevenness between AMPs").shows(".SKEW table");
    run(".HELP spoool", &[]).exits(8).complains("Did you mean Spool?");
    run(".HELP primary colour", &[]).exits(8).complains("no help on primary colour");
}

#[test]
fn help_has_every_entry_of_the_glossary_as_plain_text() {
    let lines = include_str!("../../../docs/reference/glossary.md").lines();
    let terms = lines.filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    let terms: Vec<_> = terms.filter(|term| *term != "Term").collect();
    let names = terms.iter().flat_map(|term| term.split(", "));
    let script: String = names.flat_map(|name| [".HELP ", name, "\n"]).collect();
    let ran = run(&script, &[]);
    ran.exits(0);
    for term in terms {
        assert!(ran.out.lines().any(|line| line == term), "{term}");
    }
    assert!(!ran.out.contains("](") && !ran.out.contains("*request*"));
}

#[test]
fn the_examples_in_the_help_run() {
    let examples = |topic: &str| -> String {
        let help = run(&format!(".HELP {topic}"), &[]).out;
        // The entry of a concept may come before that of the command.
        let heading = help.find(&format!("\n.{topic}")).filter(|_| !topic.is_empty());
        let command = &help[heading.map_or(0, |at| at + 1)..];
        let indented = command
            .lines()
            .skip_while(|line| !line.is_empty())
            .skip(1)
            .take_while(|line| !line.is_empty());
        indented.map(|line| format!("{line}\n")).collect()
    };
    let topics = [
        "", "SKEW", "STEPS", "AMPS", "TRACE", "COMPARE", "SETTINGS", "ASSUME", "SET", "IF", "GOTO",
    ];
    run(&topics.map(examples).concat(), &[])
        .exits(0)
        .shows("1000 rows added")
        .shows("optimizer's choice");
}

#[test]
fn the_tour_shows_skew_and_three_joins() {
    let ran = Folder::new().ampsim(&["demo"]);
    let lines = ran.exits(0).shows("█").lines();
    for method in ["* NESTED ", "MERGE ", "BNL "] {
        assert!(
            lines.iter().any(|line| line.starts_with(method) && line.ends_with('s')),
            "{}",
            ran.out
        );
    }
    assert_eq!(ran.err, "");
}
