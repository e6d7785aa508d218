//! The one table of settings. SET, hints, `--set`, `.SETTINGS`, completion and the manual all read
//! it.

mod postgres;
mod profile;
mod value;

use amp::{Prices, SessionMode};

pub use profile::{PROFILES, Profile};
pub use value::{Clock, DateForm, DefaultTableKind, JoinGeography, PrimaryKeyLayout};
use value::{SettingValue, within};

use crate::error::{Code, Error, Result};

/// What is known about one setting.
pub struct Setting {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The words that it takes; none if it takes a number or a timestamp.
    pub choices: &'static [&'static str],
    meaning: &'static str,
    show: fn(&Settings) -> String,
    /// Fails with a description of what the setting takes.
    assign: fn(&mut Settings, &str) -> Result<(), String>,
}

macro_rules! settings {
    (
        $(
            $(#[doc = $meaning:literal])+
            $name:ident $(| $alias:ident)*: $ty:ty = $default:expr $(, $range:expr)?;
        )*
        prices { $($(#[doc = $priced:literal])+ $price:ident;)* }
    ) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $($(#[doc = $meaning])+ pub $name: $ty,)*
            pub prices: Prices,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* prices: Prices::default() }
            }
        }

        pub const SETTINGS: &[Setting] = &[
            $(Setting {
                name: stringify!($name),
                aliases: &[$(stringify!($alias)),*],
                choices: <$ty>::CHOICES,
                meaning: concat!($($meaning),+),
                show: |settings| settings.$name.show(),
                assign: |settings, text| {
                    settings.$name = <$ty>::read(text)$(.and_then(|value| within(value, $range)))??;
                    Ok(())
                },
            },)*
            $(Setting {
                name: stringify!($price),
                aliases: &[],
                choices: &[],
                meaning: concat!($($priced),+),
                show: |settings| settings.prices.$price.show(),
                assign: |settings, text| {
                    settings.prices.$price = within(f64::read(text)?, 0.0..=1e9)?;
                    Ok(())
                },
            },)*
        ];
    };
}

pub const BLOCK_BYTES: std::ops::RangeInclusive<u32> = 64..=16 << 20;
const MIB: u64 = 1 << 20;
const TIB: u64 = 1 << 40;

settings! {
    /// Off: a NESTED join is used only if nothing else can run the join.
    enable_nestedjoin: bool = true;
    /// Off: a merge join is used only if nothing else can run the join.
    enable_mergejoin: bool = true;
    /// Off: a hash join is used only if nothing else can run the join.
    enable_hashjoin: bool = true;
    /// Off: a product join is used only if nothing else can run the join.
    enable_productjoin: bool = true;
    /// Off: a batched nested loop (BNL) is used only if nothing else can run the join.
    enable_bnl | yb_enable_batchednl | enable_nestloop: bool = true;
    /// Several rows may be looked up in a secondary index, with a row id join for the base rows.
    enable_rowidjoin: bool = true;
    /// Small tables whose keys make up an index of a large one may be product joined first.
    enable_starjoin: bool = true;
    /// An IN list may stand for a small table in a star join, and a long one is spooled and joined.
    enable_in_list_join: bool = true;
    /// An IN list with more values than this is spooled and joined.
    in_list_threshold: usize = 5000, 1..=1 << 30;
    /// The row ids of several NUSIs may be intersected before any base row is read.
    enable_bit_mapping: bool = true;
    /// A NUSI may serve conditions other than equalities: by one stretch if it is ordered by value,
    /// or else read whole.
    enable_nusi_range: bool = true;
    /// IS NULL may be looked up in an index.
    enable_null_lookup: bool = true;
    /// A join, or a subquery, has a table read only in the partitions that its values name.
    enable_dynamic_partition_elimination: bool = true;
    /// A merge join may read a partitioned table in place, a window of partitions at a time.
    enable_sliding_window: bool = true;
    /// A DELETE that ends its transaction frees whole partitions, with no journal of their rows.
    enable_partition_delete: bool = true;
    /// The keys in one batch of a BNL or a foreign key check. 1 is the plain nested loop.
    bnl_batch_size | yb_bnl_batch_size: usize = 1024, 1..=1 << 24;
    /// Batch even with a non-equality condition across both tables.
    bnl_residuals: bool = true;
    /// Keep a BNL's outer order, so that a limit stops the join early. Off also keeps the limit
    /// above the join.
    bnl_keeps_order: bool = true;
    /// Batch keys of a wider integer type than the index, after a range check.
    bnl_narrowing: bool = true;
    /// Batch foreign key checks across different types.
    fk_batch_casts: bool = true;
    /// A LEFT JOIN may become a RIGHT JOIN, to build on the smaller input. Off: an outer hash join
    /// builds on the input written on the right.
    swap_outer_join: bool = true;
    /// How the rows of a join may be brought together. With redistribute, no input is duplicated;
    /// with duplicate, one is wherever that is legal.
    join_geography: JoinGeography = JoinGeography::Cheapest;
    /// Where statistics show frequent join values, those rows stay put and their partners are
    /// duplicated.
    skew_join | enable_prpd: bool = true;
    /// A read of a column-partitioned table opens only the columns that it needs. Off: all of them.
    enable_column_elimination: bool = true;
    /// Off: no query reads a join index. Writes still keep it up to date.
    enable_joinindex: bool = true;
    /// Aggregate on each AMP before rows move.
    partial_aggregation: bool = true;
    /// Group an input before its join, where that is cheaper, and finish the groups after it.
    enable_partial_group_by: bool = true;
    /// Do joins and aggregates in each branch of a UNION ALL, where that is cheaper.
    enable_union_pushdown: bool = true;
    /// A WITH query that is read several times spools only the rows that some reader's conditions
    /// pass.
    enable_with_pushdown: bool = true;
    /// ROLLUP and CUBE spool their finest groups, and compute each coarser set from a finer one.
    enable_staged_rollup: bool = true;
    /// An inner join whose repeated rows make no difference becomes an inclusion join, where that
    /// is cheaper.
    enable_inclusion_rewrite: bool = true;
    /// Do not read a table whose CHECK constraints or partitioning contradict the conditions.
    enable_check_elimination: bool = true;
    /// Spread a window with few partitions over all AMPs by value, where that is cheaper.
    enable_window_by_value: bool = true;
    /// Take a partial GROUP BY, a UNION ALL pushdown, an inclusion rewrite or a window by value
    /// wherever one is enabled and gives the right answer, whatever it costs.
    force_rewrites: bool = false;
    /// MERGE joins and changes its target in one step, a block at a time.
    enable_direct_merge: bool = true;
    /// Consecutive INSERT ... SELECTs of one request, all into one empty table, are merged once.
    enable_fast_inserts: bool = true;
    /// A spool that a plan would fill twice in the same way is filled once, and read twice.
    enable_common_steps: bool = true;
    /// Use a statement's plan again where planning would give the same one. It changes only real
    /// time.
    plan_cache: bool = true;
    /// A sort or hash table past work_memory_bytes spills to spool.
    spill: bool = true;
    /// The kind of a table whose DDL does not say. ANSI mode always makes it multiset.
    default_table_kind: DefaultTableKind = DefaultTableKind::Set;
    /// Text is CASESPECIFIC unless it is declared otherwise, as it always is in ANSI mode.
    default_casespecific: bool = false;
    /// How a PRIMARY KEY places rows: hashed on all its columns, or on the first and ordered on the
    /// rest.
    primary_key_layout: PrimaryKeyLayout = PrimaryKeyLayout::HashAll;
    /// The Parsing Engine drives the source of every INSERT ... SELECT, and flushes it a page at a
    /// time.
    pe_drives_writes: bool = false;
    /// Teradata mode commits each request outside BT and ET. ANSI mode waits for COMMIT.
    transaction_mode: SessionMode = SessionMode::Teradata;
    /// Answer and refuse as Teradata does, where ampsim would otherwise be more lenient.
    strict: bool = false;
    /// Queries take ACCESS locks, and so see changes that are not committed.
    read_uncommitted: bool = false;
    /// With integerdate, new DATE columns and computed dates have the format YY/MM/DD.
    dateform: DateForm = DateForm::Ansi;
    /// The offset or named zone in which times with no zone are written and shown.
    time_zone | timezone: amp::SessionZone = amp::SessionZone::default();
    /// A timestamp that fixes the clock, or none.
    clock: Clock = Clock::Running;
    /// The largest data block of a new table with no DATABLOCKSIZE, and of spool.
    block_bytes: u32 = 130_048, BLOCK_BYTES;
    /// The largest BYNET message.
    message_bytes: u32 = 32_768, 1..=1 << 30;
    /// The rows in one page that the Parsing Engine reads or flushes.
    fetch_rows | yb_fetch_row_limit: usize = 1024, 1..=1 << 30;
    /// The simulated memory of one sort or hash table, on each AMP.
    work_memory_bytes | work_mem: u64 = 64 * MIB, 1..=TIB;
    /// The size of each AMP's block cache. With 0, every read is physical.
    cache_bytes: u64 = 0, 0..=TIB;
    /// The real memory that one request's intermediate rows may take.
    memory_limit_bytes: u64 = 4096 * MIB, MIB..=1024 * TIB;
    /// The most rounds of a recursive query.
    recursion_limit: u64 = 10_000, 1..=1 << 32;
    prices {
        /// The microseconds of one round trip from the Parsing Engine.
        latency_us;
        /// The microseconds to write a block, or to read one that is not in the cache.
        block_us;
        /// The microseconds to handle a row.
        row_us;
        /// The microseconds to compare two rows.
        comparison_us;
        /// The microseconds to send a message.
        message_us;
        /// The microseconds that each KB adds to a message.
        message_kb_us;
    }
}

impl Setting {
    /// By its name or an alias, in any letter case.
    pub fn named(name: &str) -> Result<&'static Setting> {
        let names =
            |setting: &'static Setting| std::iter::once(&setting.name).chain(setting.aliases);
        SETTINGS
            .iter()
            .find(|setting| names(setting).any(|known| known.eq_ignore_ascii_case(name)))
            .ok_or_else(|| {
                Error::new(Code::BadSetting, format!("There is no setting named {name}."))
                    .with_hint("SHOW ALL lists the settings.")
                    .suggesting(name, SETTINGS.iter().flat_map(names))
            })
    }

    /// Whether it bears on how tables are defined or on what they hold, and not only on how a
    /// request runs.
    pub fn shapes_tables(&self) -> bool {
        matches!(
            self.name,
            "block_bytes"
                | "default_table_kind"
                | "default_casespecific"
                | "primary_key_layout"
                | "transaction_mode"
                | "dateform"
                | "time_zone"
                | "clock"
        )
    }

    pub fn meaning(&self) -> &'static str {
        self.meaning.trim_start()
    }

    /// In words that [`Settings::set`] reads back.
    pub fn value(&self, settings: &Settings) -> String {
        (self.show)(settings)
    }
}

impl Settings {
    /// Returns a notice instead if the name is that of a PostgreSQL setting which means nothing
    /// here.
    pub fn set(&mut self, name: &str, value: &str) -> Result<Option<String>> {
        if let Some(notice) = postgres::notice(name) {
            return Ok(Some(notice));
        }
        let setting = Setting::named(name)?;
        let value = postgres::with_unit(name, value.trim());
        (setting.assign)(self, &value).map_err(|takes| {
            Error::new(Code::BadSetting, format!("{} takes {takes}, not '{value}'.", setting.name))
                .suggesting(&value, setting.choices)
        })?;
        Ok(None)
    }

    /// Gives a setting the value that it has in `initial`.
    pub fn reset(&mut self, name: &str, initial: &Settings) -> Result<Option<String>> {
        if let Some(notice) = postgres::notice(name) {
            return Ok(Some(notice));
        }
        let setting = Setting::named(name)?;
        self.set(setting.name, &setting.value(initial))
    }

    /// How text compares when its declaration does not say.
    pub fn default_case(&self) -> amp::CaseRule {
        if self.default_casespecific {
            amp::CaseRule::Specific
        } else {
            self.transaction_mode.default_case()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_reads_back_what_it_shows() {
        let mut settings = Settings::default();
        settings.set("clock", "2024-02-29 12:30:00.25").unwrap();
        for setting in SETTINGS {
            let shown = setting.value(&settings);
            settings.set(setting.name, &shown).unwrap();
            assert_eq!(setting.value(&settings), shown);
        }
    }

    #[test]
    fn every_profile_applies() {
        for profile in PROFILES {
            profile.settings().unwrap();
        }
        assert!(!Profile::named("Teradata").unwrap().settings().unwrap().enable_bnl);
    }

    #[test]
    fn sizes_take_units_and_work_mem_counts_kilobytes() {
        let mut settings = Settings::default();
        settings.set("cache_bytes", "2 MiB").unwrap();
        settings.set("work_mem", "4096").unwrap();
        assert_eq!((settings.cache_bytes, settings.work_memory_bytes), (2 << 20, 4 << 20));
    }

    #[test]
    fn a_bad_name_or_value_is_refused_and_changes_nothing() {
        let mut settings = Settings::default();
        assert_eq!(
            settings.set("enable_bln", "off").unwrap_err().hint(),
            Some("Did you mean enable_bnl?")
        );
        for (name, value) in
            [("bnl_batch_size", "0"), ("bnl_batch_size", "-1"), ("row_us", "NaN"), ("spill", "2")]
        {
            assert!(
                settings.set(name, value).unwrap_err().is(Code::BadSetting),
                "{name} = {value}"
            );
        }
        assert_eq!(settings.bnl_batch_size, 1024);
    }
}
