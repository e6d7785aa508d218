//! An experiment as its file defines it.

use encoding_rs::Encoding;
use parser::Span;

use super::document::{Fields, Node, mistake};
use super::measurement::{MEASURES, is_column};
use super::parameter::{Parameter, Scalar};
use super::template::{Template, is_name_character};
use crate::error::{Error, Result};
use crate::sql::settings::{SETTINGS, Setting};

pub const TOP_KEYS: &[&str] = &[
    "title",
    "description",
    "amps",
    "seed",
    "profile",
    "setup",
    "settings",
    "variables",
    "queries",
    "sweep",
    "variants",
    "expect",
    "charts",
];
const VARIANT_KEYS: &[&str] = &["amps", "profile", "setup", "settings", "variables", "queries"];
/// The name of the one variant of a file that names none.
const ONLY_VARIANT: &str = "default";

pub struct Definition {
    pub title: Option<String>,
    pub description: Option<String>,
    /// For the points that are given none.
    pub default_profile: String,
    /// What holds for every point.
    pub common: Layer,
    /// Never empty.
    pub variants: Vec<Layer>,
    pub sweeps: Vec<Sweep>,
}

/// What the top of the file gives, or what a variant adds to that.
#[derive(Default)]
pub struct Layer {
    pub name: String,
    /// The AMPs, the seed, the profile and the settings.
    pub fixed: Vec<(Parameter, Scalar)>,
    pub variables: Vec<(String, Variable)>,
    pub setup: Vec<Template>,
    /// One that has a mistake keeps its name, so that what refers to it is no mistake too.
    pub queries: Vec<(String, Option<Template>)>,
}

pub enum Variable {
    Plain(Scalar),
    /// Text, in which swept values may stand.
    Derived(Template),
}

pub struct Sweep {
    pub parameter: Parameter,
    pub values: Vec<Scalar>,
    pub span: Span,
}

impl Definition {
    pub fn read(fields: &Fields, default_profile: &str, encoding: &'static Encoding) -> Self {
        let sweeps = read_sweeps(fields);
        let text = |key| fields.get(key).and_then(Node::text).map(|text| text.trim().to_owned());
        let read_layer = |name: &str, fields: &Fields| Layer::read(name, fields, &sweeps, encoding);
        let common = read_layer("", fields);
        let variants = fields.entries("variants").into_iter();
        let mut variants: Vec<Layer> =
            variants.map(|node| read_layer(node.key, &node.fields(VARIANT_KEYS))).collect();
        if variants.is_empty() {
            variants.push(Layer { name: ONLY_VARIANT.to_owned(), ..Layer::default() });
        }
        let definition = Self {
            title: text("title"),
            description: text("description"),
            default_profile: default_profile.to_owned(),
            common,
            variants,
            sweeps,
        };
        definition.check_names(fields);
        definition
    }

    /// Gives a value that wins over the one at the top of the file.
    pub fn fix(&mut self, name: &str, value: &str) -> Result<()> {
        let parameter = match Parameter::named(name) {
            Parameter::Variable(_) => Parameter::Setting(Setting::named(name)?.name),
            parameter => parameter,
        };
        if self.sweeps.iter().any(|sweep| sweep.parameter == parameter) {
            return Err(mistake(format!("{name} is swept, so the command line cannot set it.")));
        }
        let value = parameter.accept(name, Scalar::word(value))?;
        self.common.fixed.retain(|(fixed, _)| *fixed != parameter);
        self.common.fixed.push((parameter, value));
        Ok(())
    }

    /// The names of the queries, in the order in which the file first gives them.
    pub fn queries(&self) -> Vec<&str> {
        distinct(self.layers().flat_map(|layer| &layer.queries).map(|(name, _)| name.as_str()))
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.common].into_iter().chain(&self.variants)
    }

    /// A variable that nothing uses is most often a misspelt name, which would otherwise change
    /// nothing.
    fn check_names(&self, fields: &Fields) {
        let used = distinct(self.layers().flat_map(Layer::templates).flat_map(Template::variables));
        let is_used = |name: &str| used.iter().any(|used| used.eq_ignore_ascii_case(name));
        for node in fields.entries("sweep") {
            if matches!(Parameter::named(node.key), Parameter::Variable(_)) && !is_used(node.key) {
                let message = format!("{0} is not a setting, and no SQL uses ${{{0}}}.", node.key);
                let known =
                    SETTINGS.iter().map(|setting| setting.name).chain(["amps", "seed", "profile"]);
                let error =
                    mistake(message).suggesting(node.key, known.chain(used.iter().copied()));
                node.refuse_key::<()>(hint_if_misplaced(error, node.key));
            }
        }
        let of_variants =
            fields.entries("variants").into_iter().filter(|variant| variant.value.is_table());
        let tables = of_variants.flat_map(Node::entries).filter(|entry| entry.key == "variables");
        for node in tables.flat_map(Node::entries).filter(|node| !is_used(node.key)) {
            let error = mistake(format!("No SQL uses ${{{}}}.", node.key));
            node.refuse_key::<()>(error.suggesting(node.key, &used));
        }
    }
}

impl Layer {
    fn read(name: &str, fields: &Fields, sweeps: &[Sweep], encoding: &'static Encoding) -> Self {
        let mut layer = Self { name: name.to_owned(), ..Self::default() };
        let is_free = |parameter: &Parameter, node: Node| {
            let is_swept = sweeps
                .iter()
                .any(|sweep| sweep.parameter.name().eq_ignore_ascii_case(parameter.name()));
            if is_swept {
                node.refuse_key::<()>(mistake(format!(
                    "{} is swept, so it cannot be fixed too.",
                    node.key
                )));
            }
            !is_swept
        };
        let machine = ["amps", "seed", "profile"].into_iter().filter_map(|key| fields.get(key));
        let settings = fields.entries("settings").into_iter().filter(|node| {
            Setting::named(node.key)
                .map_err(|error| node.refuse_key::<()>(hint_if_misplaced(error, node.key)))
                .is_ok()
        });
        for node in machine.chain(settings) {
            let parameter = Parameter::named(node.key);
            if let Some(value) = parameter.read(node).filter(|_| is_free(&parameter, node)) {
                layer.fixed.push((parameter, value));
            }
        }
        for node in fields.entries("variables") {
            let parameter = Parameter::Variable(node.key.to_owned());
            if is_variable_name(node) && is_free(&parameter, node) {
                let variable = match node.value.as_str() {
                    Some(text) if text.contains("${") => {
                        Template::inline(node).map(Variable::Derived)
                    }
                    _ => parameter.read(node).map(Variable::Plain),
                };
                layer.variables.extend(variable.map(|variable| (node.key.to_owned(), variable)));
            }
        }
        layer.setup = fields
            .items("setup")
            .into_iter()
            .filter_map(|node| Template::read(node, encoding))
            .collect();
        for node in fields.entries("queries") {
            let query = match node.key {
                "setup" => node.refuse_key(hint_if_misplaced(
                    mistake("A query cannot be named setup."),
                    node.key,
                )),
                _ => Template::read(node, encoding),
            };
            layer.queries.push((node.key.to_owned(), query));
        }
        layer
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        let derived = self.variables.iter().filter_map(|(_, variable)| match variable {
            Variable::Derived(template) => Some(template),
            Variable::Plain(_) => None,
        });
        self.setup
            .iter()
            .chain(self.queries.iter().filter_map(|(_, query)| query.as_ref()))
            .chain(derived)
    }
}

impl Sweep {
    /// The name of its column. `message_bytes` is both a setting and a counter.
    pub fn column(&self) -> String {
        let name = self.parameter.name();
        if MEASURES.iter().any(|measure| measure.name == name) {
            format!("set_{name}")
        } else {
            name.to_owned()
        }
    }
}

fn read_sweeps(fields: &Fields) -> Vec<Sweep> {
    let mut sweeps: Vec<Sweep> = Vec::new();
    for node in fields.entries("sweep") {
        let parameter = Parameter::named(node.key);
        if sweeps.iter().any(|sweep| sweep.parameter.name().eq_ignore_ascii_case(parameter.name()))
        {
            node.refuse_key::<()>(mistake(format!("{} is swept twice.", parameter.name())));
        } else if !matches!(parameter, Parameter::Variable(_)) || is_variable_name(node) {
            sweeps.push(Sweep {
                values: parameter.read_sweep(node),
                parameter,
                span: node.key_span,
            });
        }
    }
    sweeps
}

fn is_variable_name(node: Node) -> bool {
    let name = node.key;
    let error = match Parameter::named(name) {
        _ if name.is_empty() || !name.chars().all(is_name_character) => {
            mistake("A variable's name is made of letters, digits and underscores.")
        }
        Parameter::Setting(_) => mistake(format!("{name} is a setting, not a variable."))
            .with_hint("Put it under [settings]."),
        _ if is_column(&name.to_lowercase()) || TOP_KEYS.contains(&name) => {
            hint_if_misplaced(mistake(format!("A variable cannot be named {name}.")), name)
        }
        _ => return true,
    };
    node.refuse_key::<()>(error);
    false
}

/// In TOML, a key belongs to the last `[heading]` before it, which is easy to forget.
fn hint_if_misplaced(error: Error, key: &str) -> Error {
    if !TOP_KEYS.contains(&key) {
        return error;
    }
    error.with_hint(format!("If it is the file's {key}, move it above the first [heading]."))
}

pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
