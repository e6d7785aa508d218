//! The folders are the architecture: no layer uses one above it, and the files of the two most
//! tightly knit folders form no circle.
//!
//! A file uses another if it has a path to one of its items, in a `use` or elsewhere, however the
//! item is re-exported on the way. Method calls name no file, so they are not seen. Unit tests may
//! use anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// From the lowest to the highest.
const ROOT_LAYERS: &[&str] =
    &["numbers", "error", "replace", "sql", "engine", "io", "render", "tools", "frontend"];
const AMP_LAYERS: &[&str] = &[
    "error", "types", "host", "expr", "step", "meter", "storage", "cluster", "bynet", "exec",
    "machine",
];

#[test]
fn no_layer_uses_one_above_it() {
    for (folder, layers) in [("src", ROOT_LAYERS), ("amp/src", AMP_LAYERS)] {
        let faults = Crate::read(folder).upward_uses(layers);
        assert!(faults.is_empty(), "in {folder}:\n{}", faults.join("\n"));
    }
}

#[test]
fn the_files_of_expr_and_of_bind_form_no_circle() {
    for (folder, module) in [("amp/src", "expr"), ("src", "sql::bind")] {
        assert_eq!(Crate::read(folder).circle_within(module), None, "in {folder}");
    }
}

#[test]
fn a_use_is_seen_however_it_is_written() {
    let upward_uses = |text| {
        let files = [
            ("", "mod high; mod low; pub use high::inner::Item as Renamed; pub use high::*;"),
            ("high", "pub mod inner; pub use inner::Other;"),
            ("high::inner", "pub struct Item; pub struct Other;"),
            ("low", "mod file; struct Fine;"),
            ("low::file", text),
        ];
        Crate::of(files).upward_uses(&["low", "high"])
    };
    for text in [
        "use crate::high::inner::Item;",
        "use crate::{low::Fine, high::{inner::{self}}};",
        "use super::super::high::inner::*;",
        "use crate::Renamed;",
        "fn f() { let quote = '\"'; crate::Other::new(\"\"); }",
    ] {
        assert_eq!(upward_uses(text), ["low::file uses high::inner"], "{text}");
    }
    for text in [
        "use super::Fine; // crate::Other",
        "const TEXT: &str = r#\"\" crate::Other\"#;",
        "#[cfg(test)] mod tests { use crate::Other; }",
    ] {
        assert!(upward_uses(text).is_empty(), "{text}");
    }
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let circle = |last| {
        let files = [
            ("", "mod m;"),
            ("m", "mod a; mod b; pub use a::A;"),
            ("m::a", "use super::b::B; pub struct A(B);"),
            ("m::b", last),
        ];
        Crate::of(files).circle_within("m")
    };
    assert_eq!(circle("pub struct B;"), None);
    assert_eq!(circle("pub struct B(Box<super::A>);").unwrap(), "m::a -> m::b -> m::a");
}

/// A path as it is written, such as `super::tree::Expr`.
type ItemPath = Vec<String>;

#[derive(Default)]
struct File {
    paths: Vec<ItemPath>,
    /// What each `use` brings in, by the name that it has here.
    imports: BTreeMap<String, ItemPath>,
    /// The imports that are not re-exported.
    private: BTreeSet<String>,
    /// The modules that a `pub use` ending in `*` re-exports.
    globs: Vec<ItemPath>,
    defined: BTreeSet<String>,
}

impl File {
    fn parse(text: &str) -> File {
        let tokens = tokens(text);
        let mut file = File::default();
        let mut at = 0;
        while let Some(&token) = tokens.get(at) {
            let before = &tokens[..at];
            if tokens[at..].starts_with(&["#[cfg(test)]", "mod"]) && tokens[at + 3] == "{" {
                at = after_braces(&tokens, at + 3);
            } else if before.ends_with(&["use"]) || tokens.get(at + 1) == Some(&"::") {
                let mut leaves = Vec::new();
                at = path_tree(&tokens, at, Vec::new(), &mut leaves);
                let (is_import, is_public) = match before {
                    [.., visibility, "use"] => (true, visibility.starts_with("pub")),
                    _ => (before == ["use"], false),
                };
                for (name, path) in leaves {
                    if name == "*" && is_public {
                        file.globs.push(path.clone());
                    } else if is_import {
                        if !is_public {
                            file.private.insert(name.clone());
                        }
                        file.imports.insert(name, path.clone());
                    }
                    file.paths.push(path);
                }
            } else {
                let keywords = ["const", "enum", "fn", "static", "struct", "trait", "type"];
                if before.last().is_some_and(|word| keywords.contains(word)) {
                    file.defined.insert(token.to_owned());
                }
                at += 1;
            }
        }
        file
    }
}

/// The words and signs of Rust text, without its comments and literals.
fn tokens(text: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r###"r##".*?"##|r#".*?"#|r"[^"]*"|"(?:[^"\\]|\\.)*""###;
        let kept = r"#\[cfg\(test\)\]|pub\([^)]*\)|[a-zA-Z0-9_]+|::|[!-~]";
        Regex::new(&format!(r"(?s)//[^\n]*|{strings}|'\\?.'|{kept}")).unwrap()
    });
    let is_code = |token: &&str| !token.starts_with("//") && !token.contains(['"', '\'']);
    TOKEN.find_iter(text).map(|found| found.as_str()).filter(is_code).collect()
}

fn after_braces(tokens: &[&str], opening: usize) -> usize {
    let mut depth = 0;
    let length = tokens[opening..].iter().position(|token| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        depth == 0
    });
    opening + length.unwrap() + 1
}

/// Reads `a::{b, c::d as e}` into its paths, each with its last name. Returns where it ends.
fn path_tree(
    tokens: &[&str],
    mut at: usize,
    mut path: ItemPath,
    leaves: &mut Vec<(String, ItemPath)>,
) -> usize {
    while tokens[at] != "{" {
        let token = tokens[at];
        if token != "*" && token != "self" {
            path.push(token.to_owned());
        }
        let name = match tokens.get(at + 1) {
            Some(&"::") => {
                at += 2;
                continue;
            }
            Some(&"as") => {
                at += 2;
                tokens[at]
            }
            _ if token == "self" => path.last().unwrap(),
            _ => token,
        };
        leaves.push((name.to_owned(), path));
        return at + 1;
    }
    while tokens[at] != "}" && tokens[at + 1] != "}" {
        at = path_tree(tokens, at + 1, path.clone(), leaves);
    }
    at + if tokens[at] == "}" { 1 } else { 2 }
}

/// The files of a crate, each by its module, such as `expr::tree`. The root's is empty.
struct Crate(BTreeMap<String, File>);

impl Crate {
    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Crate {
        Crate(files.into_iter().map(|(module, text)| (module.into(), File::parse(text))).collect())
    }

    fn read(folder: &str) -> Crate {
        let mut files = Crate(BTreeMap::new());
        files.add_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), "");
        files
    }

    fn add_folder(&mut self, folder: &Path, module: &str) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            if name.ends_with("tests") || ["testing", "main"].contains(&name) {
                continue;
            }
            if path.is_dir() {
                self.add_folder(&path, &child(module, name));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let is_the_folder = ["lib", "mod"].contains(&name);
                let module = if is_the_folder { module.to_owned() } else { child(module, name) };
                self.0.insert(module, File::parse(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The file that defines what `path` names in `module`, if it is in this crate.
    fn resolve(&self, module: &str, path: &[String]) -> Option<String> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_owned()) };
        let file = &self.0[module];
        let inner = child(module, first);
        let has_inner = self.0.contains_key(&inner);
        // An import may have the name of its source, as in `use like::like` or `use md5::md5`.
        let import = file
            .imports
            .get(first)
            .filter(|import| import[0] != *first || has_inner && import.len() > 1);
        let is_module = has_inner && (import.is_none() || !rest.is_empty());
        if first == "crate" {
            self.resolve("", rest)
        } else if first == "super" {
            self.resolve(module.rsplit_once("::").map_or("", |(parent, _)| parent), rest)
        } else if is_module {
            self.resolve(&inner, rest)
        } else if let Some(import) = import {
            self.resolve(module, &[import, rest].concat())
        } else if file.defined.contains(first) {
            Some(module.to_owned())
        } else {
            let sources = file.globs.iter().filter_map(|glob| self.resolve(module, glob));
            sources
                .filter(|source| !self.0[source].private.contains(first))
                .find_map(|source| self.resolve(&source, path))
        }
    }

    fn used_by(&self, module: &str) -> BTreeSet<String> {
        let used = self.0[module].paths.iter().filter_map(|path| self.resolve(module, path));
        used.filter(|used| used != module && !used.is_empty()).collect()
    }

    fn upward_uses(&self, layers: &[&str]) -> Vec<String> {
        let height = |module: &str| {
            let height = layers.iter().position(|layer| is_within(module, layer));
            height.unwrap_or_else(|| panic!("{module} is in no layer"))
        };
        let mut faults = Vec::new();
        for module in self.0.keys().filter(|module| !module.is_empty()) {
            let limit = height(module);
            let above = self.used_by(module).into_iter().filter(|used| height(used) > limit);
            faults.extend(above.map(|used| format!("{module} uses {used}")));
        }
        faults
    }

    /// One circle, written as `a -> b -> a`.
    fn circle_within(&self, folder: &str) -> Option<String> {
        let modules = self.0.keys().filter(|module| is_within(module, folder));
        let mut uses: BTreeMap<_, _> =
            modules.map(|module| (module.clone(), self.used_by(module))).collect();
        assert!(!uses.is_empty(), "there is no module {folder}");
        // A file that uses none of those that are left is on no circle.
        while let Some((lowest, _)) =
            uses.iter().find(|(_, used)| !used.iter().any(|module| uses.contains_key(module)))
        {
            uses.remove(&lowest.clone());
        }
        let mut trail = vec![uses.keys().next()?.as_str()];
        loop {
            let next = uses[*trail.last()?].iter().find(|module| uses.contains_key(*module))?;
            let start = trail.iter().position(|module| module == next);
            trail.push(next);
            if let Some(start) = start {
                return Some(trail[start..].join(" -> "));
            }
        }
    }
}

fn child(module: &str, name: &str) -> String {
    if module.is_empty() { name.to_owned() } else { format!("{module}::{name}") }
}

fn is_within(module: &str, folder: &str) -> bool {
    module.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}
