//! The points of an experiment, and for each point and query the trial that measures it.
//!
//! A trial's key is a digest of all that can change its figures: the version, the system, the SQL
//! with its variables filled in, and the bytes of the files that it reads. Sharing, resuming and
//! merging all go by keys, so an edit of the file runs again just what it touched.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;
use parser::Span;
use parser::script::split;

use super::definition::{Definition, Layer, Variable};
use super::digest::{digest, digest_file};
use super::document::{Document, mistake};
use super::parameter::{Parameter, Scalar};
use super::template::{Script, Template};
use crate::engine::session::Config;
use crate::error::{Error, Result};
use crate::frontend::script::survey;
use crate::render::output::text::{grouped, size};
use crate::sql::settings::{Profile, Setting};

const MAX_TRIALS: usize = 100_000;
const MAX_SQL_BYTES: usize = 256 << 20;

pub struct Design {
    pub definition: Definition,
    /// The variants of one combination of swept values stand together.
    pub points: Vec<Point>,
    /// One for each row of the results, in the order of their points.
    pub trials: Vec<Trial>,
}

/// One variant, at one value of each sweep.
pub struct Point {
    pub variant: usize,
    /// The position of its value in each sweep.
    pub positions: Vec<usize>,
    /// Of `variant`, `amps`, `seed`, `profile`, the sweeps, the fixed settings and the variables.
    values: Vec<(String, Scalar)>,
}

pub struct Trial {
    pub key: u64,
    pub point: usize,
    pub query: String,
    pub amps: usize,
    pub config: Config,
    /// The file's set-up and then the variant's, each on a copy of what came before.
    pub stages: [Stage; 2],
    /// Applied after the set-up.
    pub settings: Vec<(&'static str, String)>,
    pub script: Arc<Script>,
}

#[derive(Clone)]
pub struct Stage {
    pub key: u64,
    pub scripts: Vec<Arc<Script>>,
}

struct Planner<'a> {
    document: &'a Document,
    definition: &'a Definition,
    encoding: &'static Encoding,
    /// Each filled-in script and its digest, by its template's address and the digest of its
    /// values.
    scripts: HashMap<(*const Template, u64), (Arc<Script>, u64)>,
    files: HashMap<PathBuf, Option<u64>>,
    sql_bytes: usize,
}

impl Design {
    /// Checks every script with every value that its variables take.
    pub fn new(document: &Document, definition: Definition, encoding: &'static Encoding) -> Self {
        let (scripts, files) = Default::default();
        let planner =
            Planner { document, definition: &definition, encoding, scripts, files, sql_bytes: 0 };
        let (points, trials) = planner.lay_out().unwrap_or_default();
        Self { definition, points, trials }
    }

    /// What tells the points apart: the variant and the sweeps, where they have more than one
    /// value.
    pub fn varying(&self) -> Vec<&str> {
        let Definition { variants, sweeps, .. } = &self.definition;
        let sweeps = sweeps
            .iter()
            .filter(|sweep| sweep.values.len() > 1)
            .map(|sweep| sweep.parameter.name());
        (variants.len() > 1).then_some("variant").into_iter().chain(sweeps).collect()
    }

    /// The value of this name at each point that has one.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Scalar> {
        self.points.iter().filter_map(move |point| point.value(name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.points.iter().take(self.definition.variants.len()).flat_map(Point::names)
    }

    pub fn variant(&self, name: &str) -> Result<usize> {
        let names: Vec<&str> =
            self.definition.variants.iter().map(|variant| variant.name.as_str()).collect();
        position("variant", name, &names)
    }

    pub fn query(&self, name: &str) -> Result<&str> {
        let names = self.definition.queries();
        position("query", name, &names).map(|at| names[at])
    }
}

fn position(kind: &str, name: &str, names: &[&str]) -> Result<usize> {
    names.iter().position(|known| *known == name).ok_or_else(|| {
        let error = mistake(format!("There is no {kind} named {name}."));
        error.with_hint(format!("The file has {}.", names.join(", "))).suggesting(name, names)
    })
}

impl Point {
    pub fn value(&self, name: &str) -> Option<&Scalar> {
        self.values
            .iter()
            .rfind(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> &str {
        self.value(name).map_or("", |value| &value.text)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|(name, _)| name.as_str())
    }
}

impl Planner<'_> {
    fn lay_out(mut self) -> Option<(Vec<Point>, Vec<Trial>)> {
        let Definition { sweeps, variants, .. } = self.definition;
        let combinations =
            sweeps.iter().fold(1_usize, |count, sweep| count.saturating_mul(sweep.values.len()));
        let rows = combinations
            .saturating_mul(variants.len())
            .saturating_mul(self.definition.queries().len().max(1));
        if rows > MAX_TRIALS {
            let widest = sweeps.iter().max_by_key(|sweep| sweep.values.len());
            let (rows, limit) = (grouped(rows as u64), grouped(MAX_TRIALS as u64));
            let error = mistake(format!(
                "The experiment has {rows} rows, past the limit of {limit}."
            ))
            .with_hint(
                "There is a row for each query, each variant and each combination of swept values.",
            );
            self.document.refuse(widest.map(|sweep| sweep.span).unwrap_or_default(), error);
            return None;
        }
        let (mut points, mut trials) = (Vec::new(), Vec::new());
        for combination in 0..combinations {
            let (mut positions, mut rest) = (vec![0; sweeps.len()], combination);
            for (position, sweep) in positions.iter_mut().zip(sweeps).rev() {
                (*position, rest) = (rest % sweep.values.len(), rest / sweep.values.len());
            }
            for variant in 0..variants.len() {
                let point = self.point(variant, positions.clone());
                trials.extend(self.trials(&point, points.len()));
                points.push(point);
            }
            if self.document.is_hopeless() || self.sql_bytes > MAX_SQL_BYTES {
                return None;
            }
        }
        Some((points, trials))
    }

    fn point(&mut self, variant: usize, positions: Vec<usize>) -> Point {
        let Definition { common, variants, sweeps, .. } = self.definition;
        let layers = [common, &variants[variant]];
        let fixed = layers
            .iter()
            .flat_map(|layer| &layer.fixed)
            .map(|(parameter, value)| (parameter, value));
        let swept =
            sweeps.iter().zip(&positions).map(|(sweep, at)| (&sweep.parameter, &sweep.values[*at]));
        let given = fixed.chain(swept).map(|(parameter, value)| (parameter.name(), value.clone()));
        let defaults = [
            ("variant", Scalar::word(&variants[variant].name)),
            ("seed", Scalar::number(0)),
            ("profile", Scalar::word(&self.definition.default_profile)),
        ];
        let values = defaults
            .into_iter()
            .chain(given)
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let mut point = Point { variant, positions, values };
        if let (None, Ok(profile)) = (point.value("amps"), Profile::named(point.text("profile"))) {
            point.values.push(("amps".to_owned(), Scalar::number(profile.amps)));
        }
        for (name, variable) in layers.iter().flat_map(|layer| &layer.variables) {
            let value = match variable {
                Variable::Plain(value) => value.clone(),
                Variable::Derived(template) => {
                    let values = self
                        .values(template, &point)
                        .filter(|values| self.has_room(template, values));
                    Scalar::word(
                        values.map(|values| template.fill(&values).source.text).unwrap_or_default(),
                    )
                }
            };
            point.values.push((name.clone(), value));
        }
        point
    }

    fn trials(&mut self, point: &Point, number: usize) -> Vec<Trial> {
        let Definition { common, variants, sweeps, .. } = self.definition;
        let variant = &variants[point.variant];
        let setting = |parameter: &Parameter| match parameter {
            Parameter::Setting(name) => Some((*name, point.text(name).to_owned())),
            _ => None,
        };
        let varied = variant.fixed.iter().map(|(parameter, _)| parameter);
        let settings: Vec<_> =
            varied.chain(sweeps.iter().map(|sweep| &sweep.parameter)).filter_map(setting).collect();
        // A setting that varies stays out of the set-up unless it shapes tables, so that points can
        // share that.
        let fixed = common
            .fixed
            .iter()
            .filter_map(|(parameter, value)| Some((setting(parameter)?.0, value.text.clone())));
        let shaping = settings
            .iter()
            .filter(|(name, _)| Setting::named(name).is_ok_and(Setting::shapes_tables));
        let early: Vec<_> = fixed.chain(shaping.cloned()).collect();

        let (amps, seed) =
            (point.text("amps").parse().unwrap_or(1), point.text("seed").parse().unwrap_or(0));
        let profile = point.text("profile");
        let config = Config::default().amps(amps).seed(seed).profile(profile);
        let config = early.iter().fold(config, |config, (name, value)| config.set(*name, value));
        let system =
            digest((env!("CARGO_PKG_VERSION"), self.encoding.name(), amps, seed, profile, &early));
        let first = self.stage(system, common, point);
        let stages = [first.clone(), self.stage(first.key, variant, point)];

        let queries = self.definition.queries();
        let trial = |query: &str| {
            let (_, template) =
                variant.queries.iter().chain(&common.queries).find(|(name, _)| name == query)?;
            let (script, text) = self.script(template.as_ref()?, point)?;
            if split(&script.source.text).next().is_none() {
                self.document
                    .record(script.failure(mistake(format!("The query {query} is empty."))));
            }
            Some(Trial {
                key: digest((stages[1].key, &settings, text)),
                point: number,
                query: query.to_owned(),
                amps,
                config: config.clone(),
                stages: stages.clone(),
                settings: settings.clone(),
                script,
            })
        };
        queries.into_iter().filter_map(trial).collect()
    }

    fn stage(&mut self, before: u64, layer: &Layer, point: &Point) -> Stage {
        let (scripts, digests): (_, Vec<u64>) =
            layer.setup.iter().filter_map(|template| self.script(template, point)).unzip();
        Stage { key: digest((before, digests)), scripts }
    }

    fn script(&mut self, template: &Template, point: &Point) -> Option<(Arc<Script>, u64)> {
        let values = self.values(template, point)?;
        let identity = (std::ptr::from_ref(template), digest(&values));
        if !self.scripts.contains_key(&identity) && self.has_room(template, &values) {
            let script = template.fill(&values);
            let survey = survey(&script.source, self.encoding);
            survey
                .failures
                .into_iter()
                .for_each(|failure| self.document.record(script.locate(failure)));
            let file = |path: PathBuf| {
                crate::io::note_input(&path);
                *self.files.entry(path).or_insert_with_key(|path| digest_file(path))
            };
            let files: Vec<_> = survey.files.into_iter().map(file).collect();
            let items: Vec<&str> = split(&script.source.text).map(|item| item.text).collect();
            let key = digest((items, files));
            self.scripts.insert(identity, (Arc::new(script), key));
        }
        self.scripts.get(&identity).cloned()
    }

    fn values<'p>(&self, template: &Template, point: &'p Point) -> Option<Vec<&'p str>> {
        let value = |name| {
            let value = point.value(name).or_else(|| point.value(Parameter::named(name).name()));
            if value.is_none() && !self.document.is_hopeless() {
                self.document.record(template.failure_at(name, self.no_variable(name, point)));
            }
            value.map(|value| value.text.as_str())
        };
        // Collected first, so that each missing name is reported.
        template.variables().map(value).collect::<Vec<_>>().into_iter().collect()
    }

    fn no_variable(&self, name: &str, point: &Point) -> Error {
        let has = |layer: &Layer| {
            layer.variables.iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
        };
        let Definition { common, variants, .. } = self.definition;
        if has(common) || has(&variants[point.variant]) {
            return mistake(format!("The variable {name} is used before it is defined."));
        }
        if variants.iter().any(has) {
            return mistake(format!(
                "The variant {} gives no value to {name}.",
                point.text("variant")
            ))
            .with_hint("Give it one, or put a default under [variables].");
        }
        mistake(format!("There is no variable named {name}."))
            .with_hint("Give it a value under [variables], or several under [sweep].")
            .suggesting(name, point.names())
    }

    fn has_room(&mut self, template: &Template, values: &[&str]) -> bool {
        self.sql_bytes = self.sql_bytes.saturating_add(template.size(values));
        if self.sql_bytes > MAX_SQL_BYTES {
            let limit = size(MAX_SQL_BYTES as u64);
            let error = mistake(format!(
                "With its variables filled in, the SQL is past the limit of {limit}."
            ));
            let first = self.definition.sweeps.first();
            self.document.refuse(first.map_or(Span::default(), |sweep| sweep.span), error);
        }
        self.sql_bytes <= MAX_SQL_BYTES
    }
}
