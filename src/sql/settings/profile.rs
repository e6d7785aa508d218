//! Profiles: named bundles of settings. The engine never asks which one is active.

use super::Settings;
use crate::error::{Code, Error, Result};

pub struct Profile {
    pub name: &'static str,
    pub meaning: &'static str,
    /// Unless the user gives a number.
    pub amps: usize,
    pub sets: &'static [(&'static str, &'static str)],
}

pub const PROFILES: &[Profile] = &[
    Profile {
        name: "default",
        meaning: "Teradata's semantics, and every join method.",
        amps: 8,
        sets: &[],
    },
    Profile {
        name: "teradata",
        meaning: "Only the plan features that Teradata has, for predicting its plans.",
        amps: 8,
        sets: &[("enable_bnl", "off")],
    },
    Profile {
        name: "yugabyte",
        meaning: "A small YugabyteDB cluster, whose query layer drives every read and write.",
        amps: 3,
        sets: &[
            ("latency_us", "1000"),
            ("default_table_kind", "multiset"),
            ("default_casespecific", "on"),
            ("primary_key_layout", "hash_first"),
            ("pe_drives_writes", "on"),
            ("enable_partial_group_by", "off"),
            ("enable_union_pushdown", "off"),
            ("enable_window_by_value", "off"),
            ("enable_direct_merge", "off"),
            ("enable_fast_inserts", "off"),
            ("enable_common_steps", "off"),
            ("enable_with_pushdown", "off"),
            ("enable_staged_rollup", "off"),
            ("enable_inclusion_rewrite", "off"),
            ("enable_nestedjoin", "off"),
            ("enable_mergejoin", "off"),
            ("enable_hashjoin", "off"),
            ("enable_productjoin", "off"),
            ("enable_starjoin", "off"),
            ("enable_in_list_join", "off"),
            ("enable_bit_mapping", "off"),
        ],
    },
    Profile {
        name: "analyticdb",
        meaning: "An AnalyticDB cluster, which redistributes and hash joins in memory.",
        amps: 48,
        sets: &[
            ("enable_nestedjoin", "off"),
            ("enable_mergejoin", "off"),
            ("enable_productjoin", "off"),
            ("enable_bnl", "off"),
            ("enable_starjoin", "off"),
            ("enable_in_list_join", "off"),
            ("enable_bit_mapping", "off"),
            ("join_geography", "redistribute"),
            ("spill", "off"),
            ("partial_aggregation", "off"),
            ("enable_partial_group_by", "off"),
            ("enable_union_pushdown", "off"),
            ("enable_window_by_value", "off"),
            ("enable_direct_merge", "off"),
            ("enable_fast_inserts", "off"),
            ("enable_common_steps", "off"),
            ("enable_with_pushdown", "off"),
            ("enable_staged_rollup", "off"),
            ("enable_inclusion_rewrite", "off"),
        ],
    },
];

impl Profile {
    pub fn named(name: &str) -> Result<&'static Profile> {
        PROFILES.iter().find(|profile| profile.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = PROFILES.iter().map(|profile| profile.name).collect();
            Error::new(Code::BadSetting, format!("There is no profile named {name}."))
                .with_hint(format!("The profiles are {}.", names.join(", ")))
                .suggesting(name, names)
        })
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        for (name, value) in self.sets {
            settings.set(name, value)?;
        }
        Ok(settings)
    }
}
