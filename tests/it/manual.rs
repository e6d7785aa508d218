//! Runs the manual. Each page runs in a fresh folder that holds a copy of `examples/`.
//!
//! What happens to a fenced block depends on the words after its fence:
//!
//! - `sql`: the page's blocks run in one session, where the first one stands. None may fail unless
//!   marked `fails`.
//! - `text output`: it is what the `sql` block before it prints.
//! - `console`: each `$ ` line runs in `sh`, and the lines under it are what it prints. Its status
//!   is 0 unless marked `fails`.
//! - Any with `file=NAME`: it is written to that file, before anything runs.
//! - Any with `ignore`, and all others: nothing.
//!
//! Output is compared without empty lines and runs of blanks. A line `...` stands for any lines,
//! and `...` within a line for any text. A command with no lines under it may print anything.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MARK: &str = "end of a block";

struct Block<'a> {
    words: Vec<&'a str>,
    text: String,
}

impl Block<'_> {
    fn file(&self) -> Option<&str> {
        self.words.iter().find_map(|word| word.strip_prefix("file="))
    }

    fn is(&self, word: &str) -> bool {
        self.words.contains(&word) && !self.words.contains(&"ignore") && self.file().is_none()
    }
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let (mut lines, mut blocks) = (page.lines(), Vec::new());
    while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
        let text = lines
            .by_ref()
            .take_while(|line| *line != "```")
            .flat_map(|line| [line, "\n"])
            .collect();
        blocks.push(Block { words: info.split([' ', ',']).collect(), text });
    }
    blocks
}

fn matches(shown: &str, printed: &str) -> bool {
    let tidy = |text: &str| -> Vec<String> {
        let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
    };
    let pattern = |line: &String| match line.as_str() {
        "...\n" => "(?:.*\n)*".to_owned(),
        line => regex::escape(line).replace(r"\.\.\.", ".*"),
    };
    let pattern: String = tidy(shown).iter().map(pattern).collect();
    let whole =
        regex::RegexBuilder::new(&format!("^{pattern}$")).size_limit(1 << 28).build().unwrap();
    whole.is_match(&tidy(printed).concat())
}

/// Whether the command succeeded, and all that it printed.
fn shell(folder: &Path, command: &str) -> (bool, String) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_ampsim")).parent().unwrap().display();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()))
        .env("NO_COLOR", "1")
        .current_dir(folder)
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

fn run_sql(folder: &Path, blocks: &[Block], faults: &mut Vec<String>) {
    let scripts: Vec<_> = blocks.iter().enumerate().filter(|(_, block)| block.is("sql")).collect();
    let script: String =
        scripts.iter().map(|(_, block)| format!("{}.REMARK '{MARK}'\n", block.text)).collect();
    fs::write(folder.join("page.sql"), script).unwrap();
    let (_, printed) = shell(folder, "ampsim run page.sql");
    let mut outputs = printed.split(MARK);
    for (at, block) in scripts {
        let printed = outputs.next().unwrap_or("*** Failure: the script ended before this block");
        let shown = blocks.get(at + 1).filter(|next| next.is("output"));
        if printed.contains("*** Failure") != block.is("fails")
            || shown.is_some_and(|shown| !matches(&shown.text, printed))
        {
            faults.push(format!("{}printed:\n{printed}", block.text));
        }
    }
}

fn run_console(folder: &Path, block: &Block, faults: &mut Vec<String>) {
    let mut failed = false;
    for entry in format!("\n{}", block.text.replace("\\\n", "")).split("\n$ ").skip(1) {
        let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
        let (succeeded, printed) = shell(folder, command);
        failed |= !succeeded;
        if !(succeeded || block.is("fails"))
            || !(shown.trim().is_empty() || matches(shown, &printed))
        {
            faults.push(format!("$ {command}\nprinted:\n{printed}"));
        }
    }
    if block.is("fails") && !failed {
        faults.push(format!("{}did not fail", block.text));
    }
}

fn faults_of(page: &str) -> Vec<String> {
    let (folder, blocks, mut faults) = (tempfile::tempdir().unwrap(), blocks(page), Vec::new());
    let folder = folder.path();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(Path::new(ROOT).join("examples"))
            .arg(folder)
            .status()
            .unwrap()
            .success()
    );
    for (name, block) in blocks.iter().filter_map(|block| Some((block.file()?, block))) {
        fs::write(folder.join(name), &block.text).unwrap();
    }
    let first_sql = blocks.iter().position(|block| block.is("sql"));
    for (at, block) in blocks.iter().enumerate() {
        if Some(at) == first_sql {
            run_sql(folder, &blocks, &mut faults);
        } else if block.is("console") {
            run_console(folder, block, &mut faults);
        }
    }
    faults
}

fn pages() -> Vec<PathBuf> {
    let folders = ["", "docs", "docs/guide", "docs/reference", "docs/internals"];
    let files = folders.map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// `PAGE=files` runs only the pages with that in their name.
#[test]
fn every_page_runs_and_prints_what_it_shows() {
    let wanted = std::env::var("PAGE").unwrap_or_default();
    let faults = |path: &PathBuf| {
        let faults = faults_of(&fs::read_to_string(path).unwrap());
        faults.iter().map(|fault| format!("\n=== {}\n{fault}", path.display())).collect::<String>()
    };
    let is_wanted = |path: &&PathBuf| path.file_name().unwrap().to_string_lossy().contains(&wanted);
    let faults: String = pages().par_iter().filter(is_wanted).map(faults).collect();
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '.', ':', '\''], "")
    };
    for path in pages() {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            let Some(wanted) = found.get(2) else { continue };
            let page = fs::read_to_string(target).unwrap();
            let has_heading =
                page.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str());
            assert!(has_heading, "{}: {}", path.display(), &found[0]);
        }
    }
}

#[test]
fn the_index_lists_every_page() {
    let (docs, index) = (Path::new(ROOT).join("docs"), include_str!("../../docs/README.md"));
    for path in pages() {
        let Ok(page) = path.strip_prefix(&docs) else { continue };
        let link = format!("]({})", page.display()).replace('\\', "/");
        assert!(page == Path::new("README.md") || index.contains(&link), "{link}");
    }
}

#[test]
fn a_page_that_shows_the_wrong_thing_is_caught() {
    let page = |shown: &str| {
        format!("```sql\nSELECT 6 * 7 AS n;\n```\n```text output\n...\n{shown}\n*** ...\n```\n")
    };
    assert_eq!(faults_of(&page("42")), Vec::<String>::new());
    assert_eq!(faults_of(&page("43")).len(), 1);
    assert_eq!(
        faults_of("```sql\nSELECT nothing;\n```\n```console\n$ ampsim --version\nother\n```\n")
            .len(),
        2
    );
}
