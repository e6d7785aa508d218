//! Expectations: what must hold of some rows of the results, or the run fails.

use std::collections::{BTreeMap, HashSet};

use parser::Span;

use super::condition::{Condition, Finding};
use super::design::{Design, Trial};
use super::document::{Fields, Node, mistake};
use super::operand::Observation;
use super::results::{Results, Row};

/// One condition of an `[[expect]]`, or its `same_answer`.
pub struct Expectation {
    pub text: String,
    pub span: Span,
    test: Test,
}

enum Test {
    /// On each of these trials.
    Holds(Box<Condition>, Vec<usize>),
    /// Within each group of trials.
    SameAnswer(Vec<Vec<usize>>),
}

pub struct Verdict<'a> {
    pub expectation: &'a Expectation,
    pub checked: usize,
    /// A line for each row that breaks it.
    pub breaches: Vec<String>,
}

/// Reads one `[[expect]]`.
pub fn read(node: Node, design: &Design) -> Vec<Expectation> {
    let fields = node.fields(&["query", "variant", "where", "that", "same_answer"]);
    let conditions: Vec<_> =
        fields.items("that").into_iter().filter_map(|node| condition(node, design)).collect();
    let same_answer = fields.get("same_answer").filter(|node| node.value.as_bool() != Some(false));
    if node.value.is_table() && fields.items("that").is_empty() && same_answer.is_none() {
        node.refuse::<()>(
            mistake("This expects nothing.").with_hint("Add that = \"...\" or same_answer = true."),
        );
    }
    let Some(trials) = covered(&fields, design) else { return Vec::new() };
    // A query that has a mistake has no rows.
    if trials.is_empty() && !node.document.has_mistakes() {
        return node
            .refuse(mistake("No row has this query, variant and where."))
            .unwrap_or_default();
    }
    let holds = |(node, condition): (Node, Condition)| {
        let trials = tested_trials(&condition, &trials, design);
        let text = node.text().unwrap_or_default().trim().to_owned();
        Expectation { text, span: node.span, test: Test::Holds(Box::new(condition), trials) }
    };
    let same_answer = same_answer.and_then(|node| read_same_answer(node, &trials, design));
    conditions.into_iter().map(holds).chain(same_answer).collect()
}

fn condition<'a>(node: Node<'a>, design: &Design) -> Option<(Node<'a>, Condition)> {
    Condition::parse(node.text()?, design)
        .map_or_else(|error| node.refuse(error), |parsed| Some((node, parsed)))
}

/// The trials that `query`, `variant` and `where` pick.
fn covered(fields: &Fields, design: &Design) -> Option<Vec<usize>> {
    let query = |node| {
        Node::text(node)
            .and_then(|name| design.query(name).map_or_else(|error| node.refuse(error), Some))
    };
    let variant = |node| {
        Node::text(node)
            .and_then(|name| design.variant(name).map_or_else(|error| node.refuse(error), Some))
    };
    let filter = |node| match condition(node, design)? {
        (_, condition) if condition.measures().is_empty() => Some(condition),
        _ => {
            node.refuse(mistake("where picks points before they run, so it cannot use a counter."))
        }
    };
    let queries: Vec<_> = fields.items("query").into_iter().map(query).collect();
    let variants: Vec<_> = fields.items("variant").into_iter().map(variant).collect();
    let filters: Vec<_> = fields.items("where").into_iter().map(filter).collect();
    let queries: Vec<&str> = queries.into_iter().collect::<Option<_>>()?;
    let variants: Vec<usize> = variants.into_iter().collect::<Option<_>>()?;
    let filters: Vec<Condition> = filters.into_iter().collect::<Option<_>>()?;
    let is_covered = |trial: &Trial| {
        let observation =
            Observation { point: &design.points[trial.point], measurement: &|_| None };
        (queries.is_empty() || queries.contains(&trial.query.as_str()))
            && (variants.is_empty() || variants.contains(&observation.point.variant))
            && filters.iter().all(|filter| filter.test(design, &observation) == Some(Finding::Met))
    };
    Some((0..design.trials.len()).filter(|at| is_covered(&design.trials[*at])).collect())
}

/// A variant is not compared with itself, and a condition that names every variant in it is tested
/// once a point.
fn tested_trials(condition: &Condition, trials: &[usize], design: &Design) -> Vec<usize> {
    let named: Vec<Option<usize>> =
        condition.measures().into_iter().map(|(variant, _)| variant).collect();
    let mut seen = HashSet::new();
    let is_tested = |at: &usize| {
        let trial = &design.trials[*at];
        let point = &design.points[trial.point];
        if named.is_empty() || named.contains(&None) {
            return !named.contains(&Some(point.variant));
        }
        seen.insert((&point.positions, &trial.query))
    };
    trials.iter().copied().filter(is_tested).collect()
}

fn read_same_answer(node: Node, trials: &[usize], design: &Design) -> Option<Expectation> {
    let sweeps = design.definition.sweeps.iter().map(|sweep| sweep.parameter.name());
    let dimensions: Vec<&str> = ["query", "variant"].into_iter().chain(sweeps).collect();
    let hint = format!("The answer can be the same across {}.", dimensions.join(", "));
    let dimension = |item: Node| {
        let name = if item.value.is_bool() { "variant" } else { item.text()? };
        dimensions.iter().copied().find(|known| known.eq_ignore_ascii_case(name)).or_else(|| {
            item.refuse(
                mistake(format!("{name} is not swept."))
                    .with_hint(&hint)
                    .suggesting(name, &dimensions),
            )
        })
    };
    let across: Vec<&str> = node.items().into_iter().map(dimension).collect::<Option<_>>()?;
    let mut groups: BTreeMap<Vec<&str>, Vec<usize>> = BTreeMap::new();
    for at in trials {
        let trial = &design.trials[*at];
        let value = |name: &&str| {
            design.points[trial.point].value(name).map_or(trial.query.as_str(), |value| &value.text)
        };
        groups
            .entry(dimensions.iter().filter(|name| !across.contains(name)).map(value).collect())
            .or_default()
            .push(*at);
    }
    let mut groups: Vec<Vec<usize>> =
        groups.into_values().filter(|group| group.len() > 1).collect();
    groups.sort();
    if groups.is_empty() && !trials.is_empty() {
        let message = format!(
            "No two rows differ only in {}, so there is nothing to compare.",
            across.join(" and ")
        );
        return node.refuse(mistake(message).with_hint(hint));
    }
    let text = format!("the same answer across {}", across.join(" and "));
    Some(Expectation { text, span: node.span, test: Test::SameAnswer(groups) })
}

impl Expectation {
    pub fn judge(&self, results: &Results) -> Verdict<'_> {
        let findings: Vec<Option<String>> = match &self.test {
            Test::Holds(condition, trials) => {
                let test = |row: Row| {
                    let measurement = |variant: Option<usize>| match variant {
                        None => Some(row.measurement),
                        Some(variant) => {
                            results.beside(row, variant).map(|other| other.measurement)
                        }
                    };
                    let observation = Observation { point: row.point, measurement: &measurement };
                    Some(match condition.test(results.design, &observation)? {
                        Finding::Met => None,
                        Finding::Unmet(found) => Some(format!("{}: {found}", row.label())),
                    })
                };
                trials.iter().filter_map(|at| test(results.row(*at)?)).collect()
            }
            Test::SameAnswer(groups) => {
                groups.iter().flat_map(|group| compare_answers(group, results)).collect()
            }
        };
        Verdict {
            expectation: self,
            checked: findings.len(),
            breaches: findings.into_iter().flatten().collect(),
        }
    }

    /// The trials of which it says how they end, so that their failure is no surprise.
    pub fn trials_that_may_fail(&self) -> Vec<(usize, Option<usize>)> {
        let Test::Holds(condition, trials) = &self.test else { return Vec::new() };
        let variants = condition.measures().into_iter().filter(|(_, name)| *name == "error_code");
        variants
            .flat_map(|(variant, _)| trials.iter().map(move |trial| (*trial, variant)))
            .collect()
    }
}

/// Holds each answer against the first. A finding is `None` where they agree.
fn compare_answers(group: &[usize], results: &Results) -> Vec<Option<String>> {
    let rows = group
        .iter()
        .filter_map(|at| results.row(*at))
        .filter(|row| row.measurement.fault.is_none());
    let rows: Vec<Row> = rows.collect();
    let Some((first, others)) = rows.split_first() else { return Vec::new() };
    let differs = |other: &Row| {
        (other.measurement.answer != first.measurement.answer).then(|| {
            let [count, first_count] =
                [other, first].map(|row| row.measurement.figure("result_rows").unwrap_or(0.0));
            let how = if count == first_count {
                "other values".to_owned()
            } else {
                format!("{count} rows against {first_count}")
            };
            format!("{}: {how}, beside {}", other.label(), first.label())
        })
    };
    others.iter().map(differs).collect()
}

impl Verdict<'_> {
    /// One that no row could be tested on guards nothing, so it does not count as met.
    pub fn is_met(&self) -> bool {
        self.breaches.is_empty() && self.checked > 0
    }
}
