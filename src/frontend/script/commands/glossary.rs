//! The concepts that `.HELP` explains. They are read from the manual's glossary, whose table rows
//! each hold the names of a concept, parted by commas, and then its meaning.

use regex::Regex;

const PAGE: &str = include_str!("../../../../docs/reference/glossary.md");

pub struct Concept {
    /// The heading that it stands under.
    pub subject: &'static str,
    pub names: &'static str,
    markdown: &'static str,
}

impl Concept {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(", ")
    }

    pub fn is_named(&self, topic: &str) -> bool {
        let wanted = spelling(topic);
        self.names().any(|name| spelling(name) == wanted)
    }

    /// As plain text, without the marks of links, italics and code.
    pub fn meaning(&self) -> String {
        let marked = Regex::new(r"\[([^\]]*)\]\([^)]*\)|\*(\w[\w -]*)\*|`([^`]*)`");
        marked.expect("the pattern is valid").replace_all(self.markdown, "$1$2$3").into_owned()
    }
}

pub fn concepts() -> impl Iterator<Item = Concept> {
    PAGE.split("\n## ").skip(1).flat_map(|section| {
        let subject = section.lines().next().unwrap_or_default();
        let rows = section
            .lines()
            .filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        // The first row holds the table's headings.
        rows.skip(1).map(move |(names, markdown)| Concept { subject, names, markdown })
    })
}

/// What is left of a name without its case, blanks, hyphens, a plural's ending and a last word
/// "join". So `nested` finds "NESTED join", and `rowids` finds "Row id".
fn spelling(name: &str) -> String {
    let letters = name.to_lowercase().replace([' ', '-', '_'], "").replace("indexes", "index");
    let singular = letters.strip_suffix('s').unwrap_or(&letters);
    singular.strip_suffix("join").unwrap_or(singular).to_owned()
}
