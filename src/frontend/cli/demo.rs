//! `ampsim demo`: scripts from `examples/`, built in so that they need no files.

use clap::builder::{PossibleValue, PossibleValuesParser};

use super::{Common, Exit};
use crate::frontend::script::Source;

struct Demo {
    name: &'static str,
    about: &'static str,
    /// Unless the user names another.
    profile: &'static str,
    script: &'static str,
}

/// The first is the default.
const DEMOS: &[Demo] = &[
    Demo {
        name: "tour",
        about: "Rows on AMPs, a skewed table, and one query under each join method",
        profile: "default",
        script: include_str!("../../../examples/tour.sql"),
    },
    Demo {
        name: "nested-join",
        about: "Teradata: a unique primary index allows a NESTED join",
        profile: "teradata",
        script: include_str!("../../../examples/published/nested-join.sql"),
    },
    Demo {
        name: "batched-join",
        about: "YugabyteDB: batching saves a round trip for each row",
        profile: "yugabyte",
        script: include_str!("../../../examples/published/batched-join.sql"),
    },
    Demo {
        name: "pagination",
        about: "YugabyteDB: the top rows of a join, with and without its order",
        profile: "yugabyte",
        script: include_str!("../../../examples/published/pagination.sql"),
    },
    Demo {
        name: "mixed-types",
        about: "YugabyteDB: keys of different integer types",
        profile: "yugabyte",
        script: include_str!("../../../examples/published/mixed-types.sql"),
    },
    Demo {
        name: "outer-join-swap",
        about: "AnalyticDB: an outer join builds on its smaller input",
        profile: "analyticdb",
        script: include_str!("../../../examples/published/outer-join-swap.sql"),
    },
];

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The demo to run
    #[arg(default_value = DEMOS[0].name, value_parser = names())]
    name: String,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        DEMOS.iter().map(|demo| PossibleValue::new(demo.name).help(demo.about)),
    )
}

pub fn run(arguments: &Arguments, common: &Common) -> Exit {
    let demo = DEMOS.iter().find(|demo| demo.name == arguments.name).unwrap_or(&DEMOS[0]);
    let mut common = common.clone();
    common.profile.get_or_insert_with(|| demo.profile.to_owned());
    common.with_shell(|shell| shell.run_script(&Source::new(demo.name, demo.script)))
}
