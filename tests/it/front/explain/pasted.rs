//! A plan reads the same however it was wrapped, quoted or saved, and as far as it goes if it was
//! cut short.

use serde_json::json;

use super::{SLOW_PLAN, explain, fields, steps};

const FACTS: &str =
    "step operation inputs method spool geography sorted rows bytes confidence seconds understood";

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(at, line)| change(at + 1, line) + "\n").collect()
}

fn flattened() -> String {
    SLOW_PLAN.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn folded(text: &str, width: usize) -> String {
    each_line(text, |_, line| {
        line.as_bytes().chunks(width).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n")
    })
}

fn assert_read_alike(forms: impl IntoIterator<Item = (String, Vec<u8>)>) {
    let clean = fields(&steps(SLOW_PLAN), FACTS);
    for (name, text) in forms {
        assert_eq!(fields(&steps(text), FACTS), clean, "{name}");
    }
}

#[test]
fn lines_may_break_anywhere() {
    let flat = flattened();
    let mut forms =
        vec![("one line".into(), flat.clone()), ("a word a line".into(), flat.replace(' ', "\n"))];
    for width in [7, 20, 33, 40, 57, 75] {
        forms.push((format!("lines folded at {width}"), folded(SLOW_PLAN, width)));
        forms.push((format!("one line folded at {width}"), folded(&flat, width)));
    }
    assert_read_alike(forms.into_iter().map(|(name, text)| (name, text.into_bytes())));
}

#[test]
fn quoting_and_saving_change_nothing() {
    let lines = |change: &dyn Fn(usize, &str) -> String| each_line(SLOW_PLAN, change);
    let quoted = |line: &str| format!("\"{}\"", line.replace('"', "\"\""));
    let entities = SLOW_PLAN
        .replace('>', "&gt;")
        .replace('<', "&lt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;");
    let grid: Vec<_> = SLOW_PLAN.lines().map(|line| json!({"Explanation": line})).collect();
    let forms = [
        ("mail", lines(&|_, line| format!("> > {line}"))),
        ("mail on one line", lines(&|_, line| format!("> {line}")).replace('\n', " ")),
        ("coloured", lines(&|_, line| format!("\u{1b}[1;32m{line}\u{1b}[0m"))),
        ("small letters", SLOW_PLAN.replace("We ", "we ").replace("First", "first")),
        ("SQL comment", lines(&|_, line| format!("-- {line}"))),
        ("shell comment", lines(&|_, line| format!("# {line}"))),
        ("boxed", lines(&|at, line| format!("| {at:>3} | {line:80}|\n+-----+------+"))),
        ("drawn grid", lines(&|at, line| format!("│ {at} │ {line} │\n├───┼───┤"))),
        ("escaped", SLOW_PLAN.replace('"', "\\u0022")),
        ("numbered grid", lines(&|at, line| format!("{at}\t{line}"))),
        ("CSV", lines(&|_, line| quoted(line))),
        ("numbered CSV", lines(&|at, line| format!("{at};{}", quoted(line)))),
        ("one CSV field", quoted(SLOW_PLAN)),
        ("JSON string", json!(SLOW_PLAN).to_string()),
        ("JSON grid", serde_json::to_string_pretty(&grid).unwrap()),
        ("JSON in a log", format!("INFO plan={}", json!(SLOW_PLAN))),
        (
            "HTML",
            format!(
                "<pre class=\"a\">{}</pre>",
                entities.replace("  ", "&nbsp; ").replace('\n', "<br/>")
            ),
        ),
        (
            "word processor",
            SLOW_PLAN.replace("(\"", "(“").replace("\")", "”)").replace("l-A", "l\u{2011}A"),
        ),
        ("lettered", SLOW_PLAN.replace("       1) ", "a) ").replace("       2) ", "b) ")),
        ("Windows", format!("\u{feff}{}", SLOW_PLAN.replace('\n', "\r\n\r\n"))),
        (
            "in a post",
            format!(
                "Why is this slow?\nSELECT f(1) FROM t;\n{SLOW_PLAN}\nI tried this. 8) Nothing."
            ),
        ),
    ];
    let utf16 = format!("\u{feff}{SLOW_PLAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = forms.into_iter().map(|(name, text)| (name.into(), text.into_bytes()));
    assert_read_alike(forms.chain([("UTF-16".into(), utf16)]));
}

#[test]
fn a_text_that_is_cut_short_keeps_its_whole_steps_and_says_so() {
    let clean = fields(&steps(SLOW_PLAN), FACTS);
    let place = |words| SLOW_PLAN.find(words).unwrap();
    let (fourth, fifth) = (place("  4) We"), place("  5) We"));
    for cut in (fourth + 20..fifth - 10).step_by(67) {
        let start = steps(&SLOW_PLAN[..cut]);
        assert_eq!(fields(&start[..4], FACTS), clean[..4], "up to {cut}");
        assert!(
            start.len() == 5
                && (start[4]["rows"].is_null() || start[4]["rows"] == 2_700_000_000u64)
        );
        let end = fields(&steps(&SLOW_PLAN[cut..]), FACTS);
        assert!(end[0].starts_with("?|") && end[0].ends_with("false"), "from {cut}: {end:?}");
        assert_eq!(end[1..], clean[5..], "from {cut}");
    }
    explain(&SLOW_PLAN[place("4,800,000")..place("000,000 rows (121")], &[])
        .shows("The start of plan.txt is cut off.")
        .shows("The end of plan.txt is cut off.")
        .shows("Step 4, cut short: We do an all-AMPs JOIN step");
}

#[test]
fn a_list_that_lost_its_numbers_is_counted() {
    let bare = each_line(SLOW_PLAN, |_, line| match line.trim_start().split_once(") ") {
        Some((number, rest)) if number.parse::<u8>().is_ok() => rest.into(),
        _ => line.into(),
    });
    let facts = "operation inputs spool rows";
    assert_eq!(fields(&steps(bare), facts), fields(&steps(SLOW_PLAN), facts));
}

#[test]
fn a_file_with_no_plan_is_refused_with_the_cause() {
    for (text, hint) in [
        ("", "numbered steps"),
        ("1) Buy milk.\n2) We do a lot of baking.", "numbered steps"),
        ("SELECT 1;", "put EXPLAIN before it"),
        ("<?xml version=\"1.0\"?><QueryPlanXML/>", "without IN XML"),
    ] {
        explain(text, &[]).exits(2).complains("plan.txt holds no EXPLAIN text.").complains(hint);
    }
    explain(" ".repeat((4 << 20) + 1), &[]).exits(2).complains("limit of 4 MiB");
    explain("1) We lock t. ".repeat(5001), &[]).exits(2).complains("limit of 5,000 steps");
    explain(SLOW_PLAN, &["--report", "./plan.txt"]).exits(2).complains("is an input");
}
