//! The phrases of EXPLAIN, and what each means. To teach the reader a phrase, add it here.
//!
//! They are patterns over [`Letters`](super::letters::Letters): in lower case, with no commas,
//! hyphens or `#`.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::letters::{Passage, pattern};
use super::plan::{Geography, Operation, Skew};

/// No phrase is sought further ahead than this, which keeps the work in step with the text's
/// length.
const LONGEST_PHRASE: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// The AMPs that take part, before one of [`VERBS`].
    Do,
    Is(Operation),
    /// A table's name follows.
    Lock,
    /// The table that a pseudo table stands for follows.
    LockedFor,
    /// An input follows.
    From,
    /// The table that is written follows.
    Target,
    /// The name of a view, a function or the like follows.
    Named,
    /// The name of a map may follow.
    Map,
    /// With `$1` for the pattern's group.
    Access(&'static str),
    /// More on the way to the last input.
    Qualifier(&'static str),
    /// An input follows, whose bit map narrows the one before.
    BitMap,
    Partitions,
    /// An article, [`JOIN_FORMS`] and one of [`JOIN_METHODS`] follow.
    Joined,
    NoJoinCondition,
    EliminatesPartitions,
    Manner(&'static str),
    /// What a MERGE statement does with its source's rows.
    Merges(&'static str),
    /// With `$1` for the pattern's group, like the next two.
    Top(&'static str),
    /// How a TOP finds its rows, in the place of the scan that the text names.
    TopAccess(&'static str),
    RunsIf(&'static str),
    /// The group is the label of the step that runs if this one finds too few rows.
    Fallback,
    IntoSpool,
    /// As `IntoSpool`. The spools that the step named before are its own working room.
    ResultSpool,
    /// What the spool that was last named holds.
    Part(Skew),
    /// Other spools of the same splits are joined as well.
    JoinsAllParts,
    /// What follows is said of this spool.
    Subject,
    Sent(Geography),
    Sorted,
    /// As `Sorted`, and rows with equal keys are then summed.
    Grouped,
    Size,
    Time,
    /// A list in parentheses follows.
    List,
    /// Known, and of no use for the table.
    Aside,
}

pub const VERBS: &[(&str, Operation)] = &[
    ("retrieve", Operation::Retrieve),
    ("join", Operation::Join),
    ("sum", Operation::Sum),
    ("partial sum", Operation::Sum),
    ("stat function", Operation::StatFunction),
    ("sampling", Operation::Sampling),
    ("sort group", Operation::Sort),
    ("sort", Operation::Sort),
    ("bmsms", Operation::Bitmap),
    ("sms", Operation::Bitmap),
    ("insert", Operation::Insert),
    ("merge update", Operation::MergeUpdate),
    ("merge delete", Operation::MergeDelete),
    ("merge", Operation::Merge),
    ("update", Operation::Update),
    ("delete", Operation::Delete),
    ("abort test", Operation::Abort),
    ("collect statistics", Operation::Statistics),
];

pub const JOIN_FORMS: &[&str] = &[
    "batched",
    "classical",
    "correlated",
    "dynamic",
    "exclusion",
    "in-memory",
    "inclusion",
    "rowkey-based",
    "single partition",
    "single-window",
    "sliding-window",
];

pub const JOIN_METHODS: &[&str] = &[
    "merge",
    "hash",
    "product",
    "nested loop",
    "nested",
    "row id",
    "exists",
    "minus all",
    "intersect all",
];

/// The first that fits is taken, so a phrase stands before any that it starts with. One that may
/// end in either of two ways is listed twice if the longer could take a letter of the next word, as
/// `amps` would from "AMP SUM".
const PHRASES: &[(Meaning, &str)] = {
    use Meaning::*;
    &[
        (Grouped, r"(?:then|first|next)? we do a sort group to (?:order|partition) spool (\d+)"),
        (
            Sorted,
            r"(?:then|first|next)? we do a sort to (?:order|partition) (?:spool (\d+)|the rows)",
        ),
        (Do, r"(?:first|next|finally|then)? we do (?:an|a) (all|single|two|group|few|\d+) amps"),
        (
            Do,
            r"(?:first|next|finally|then)? we do (?:an|a)
            (?:(all|single|two|group|few|\d+) amp | (parsing engine|dispatcher))",
        ),
        (Do, "(?:first|next|finally|then)? we do an"),
        (Do, "(?:first|next|finally|then)? we do a"),
        (Lock, "(?:first|next|finally|then|and)? we lock (?:a distinct)?"),
        (LockedFor, "to prevent a? global deadlock for"),
        (
            Is(Operation::EndTransaction),
            r"(?:finally)? we send out an end transaction step
            (?:to all amps involved (?:in processing the request)? \. .*)?",
        ),
        (
            Is(Operation::Spoil),
            r"(?:first|next|finally)? we spoil the (?:parser's dictionary|statistics) cache for the
            (?:table view or query|table|database|user)
            | we flush the diskspace (?:and ampusage)? caches?",
        ),
        (
            Is(Operation::Definition),
            r"(?:first|next|finally)? we (?:create|drop|delete|modify) the
            (?:table header (?:and the data in the table)? | index subtable)
            | we insert default rights to [^.]* \. [^.]* (?:\.[^.]*)? \.",
        ),
        (Is(Operation::EndFragment), r"we send an end plan fragment step for plan fragment \d+"),
        (Is(Operation::Statistics), "then we save the updated statistics"),
        (Access("all-rows scan"), "by way of an all rows? scan"),
        (Access("cylinder index scan"), "by way of a cylinder index scan"),
        (
            Access("fast path"),
            "by way of the fast path which frees its blocks without reading them",
        ),
        (Access("row hash match"), "by way of a row (?:hash|key) match (?:scan)?"),
        (Access("unique primary index"), "by way of the unique primary index"),
        (Access("primary index"), "by way of the primary index"),
        (Access("primary AMP index"), "by way of the primary amp (?:index)?"),
        (Access("unique index # $1"), r"by way of unique index (\d+)"),
        (Access("index # $1"), r"by way of index (\d+)"),
        (Access("traversal of index # $1"), r"by way of a traversal of index (\d+)"),
        (Access("hash value"), "by way of the hash value of"),
        (Access("full table deletion"), "by way of full table deletion"),
        (Access("row ids"), "by way of (?:the)? row ids?"),
        (Access("range constraint"), "with a range constraint of"),
        (Qualifier("alone"), "without accessing the base table"),
        (Qualifier("for row ids"), "extracting row ids only"),
        (BitMap, "and the bit map in"),
        (Qualifier("and a bit map"), "and the bit map"),
        (Partitions, r"(of|from) (a single|all|\d+) partitions? (?:of|from)"),
        (Joined, "(?:are)? (?:(left|right|full) outer)? joined using"),
        (NoJoinCondition, r#"with a join condition of \("\(? 1=1 \)?"\)"#),
        (EliminatesPartitions, "enhanced by dynamic (?:row)? partition elimination"),
        (
            Merges("matched updates, unmatched inserts"),
            "with matched updates and unmatched inserts",
        ),
        (
            Merges("matched deletes, unmatched inserts"),
            "with matched deletes and unmatched inserts",
        ),
        (Merges("matched updates"), "with matched updates"),
        (Merges("matched deletes"), "with matched deletes"),
        (Merges("unmatched inserts"), "with unmatched inserts"),
        (Top("TOP $1"), r"this step is used to retrieve the top ([\d.]+) rows? (?:with ties)?"),
        (
            Top("TOP $1 PERCENT"),
            r"this step is used to retrieve the top ([\d.]+) percent (?:rows?)? (?:with ties)?",
        ),
        (
            TopAccess("first blocks of one AMP"),
            r"one amp is randomly selected to retrieve \d+ rows? | single amp optimization is used",
        ),
        (TopAccess("first blocks of some AMPs"), "load distribution optimization is used"),
        (
            Fallback,
            r"if this step retrieves less than \d+ rows? then execute step (\d+ (?:\.\d+)?)",
        ),
        (RunsIf("step $1 updates no row"), r"if no update in (?:step)? (\d+ (?:\.\d+)?)"),
        (Part(Skew::Matching), "to qualify rows matching skewed rows (?:of the skewed relation)?"),
        (Part(Skew::Skewed), "to qualify skewed rows"),
        (Part(Skew::Remaining), "with remaining rows"),
        (
            JoinsAllParts,
            r"the skewed rows are joined in the same step (?:(?:and)? spool \d+ to spool \d+)+",
        ),
        (Manner("across AMPs"), "the amps pass on counts totals and edge rows"),
        (ResultSpool, r"the result rows are put into spool (\d+)"),
        (Manner("global"), "aggregate intermediate results are computed globally"),
        (Manner("local"), "aggregate intermediate results are computed locally"),
        (
            IntoSpool,
            r"(?:(?:and)? the result (?:goes|is split) into | split into | into
            | (?:then|the resulting bit map is|the result is|which is) placed in) spool (\d+)
            (\(last use\))?",
        ),
        (IntoSpool, r"and spool (\d+) \((?:all|group)_amps\)"),
        (Sent(Geography::Local), "(?:which is)? built locally on (?:the amps|that amp|the amp)"),
        (Sent(Geography::Duplicated), "(?:which is)? duplicated on all amps"),
        (Sent(Geography::OneAmp), "(?:which is sent)? to a single amp"),
        (Sent(Geography::FewAmps), "to few amps"),
        (Sent(Geography::ByValue), "(?:which is)? (?:assumed to be)? redistributed by value"),
        (
            Sent(Geography::Redistributed),
            r"(?:which is)? (?:assumed to be)? (?:hash)? redistributed
            (?:by (?:the)? (?:hash code|row ?key) (?:of)? | randomly)?",
        ),
        (
            Size,
            r"the (?:size (?:of spool (\d+))? | number of rows merged) is estimated
            (?:with (no|low|high|index join) confidence)?
            to be (?:\d+ to)? (\d*) rows? (?:\((\d*) bytes?\))?",
        ),
        (
            Time,
            r"the estimated time for this step is ((?:(?:and)? [\d.]* (?:hour|minute|second)s?)+)",
        ),
        (Subject, r"spool (\d+) is"),
        (List, r"grouping by (?:field \d+)? | partitioned by | by the hash code of"),
        (Aside, ASIDES),
        (Aside, CONDITIONS),
        (Aside, AMPSIM_ASIDES),
        (
            From,
            "(?:to aggregate)? from | which is joined to | the bit map built for 
            | that builds a bit map for",
        ),
        (
            Named,
            r"in view | locking | executing table (?:function|operator) | the hash table is built on
            | derived from",
        ),
        (Target, "into | to"),
        (Map, "in"),
        (Aside, "step | and"),
    ]
};

/// A condition in `("` and `")` or a key in `"`. Teradata cuts a long one short, even inside a
/// string.
const CONDITIONS: &str = r#"
    \(" (?:'[^']*' | \."[^")][^"]*" | [^'"])*? "\) | \(" .*? (?:"\)|$)
    | " (?:'[^']*' | [^'"])* " | " [^"]* (?:"|$)"#;

const ASIDES: &str = r#"
    with no residual conditions? | with (?:a|an) (?:residual|join|additional)? condition of
    | with condition\(s\) used for non matching on (?:left|right) table
    | where unknown comparison will be ignored | and null value will be ignored
    | (?:locking (?:rows?)?)? for
    (?:read|write|access|exclusive use|exclusive|single writer|checksum)
    | on a (?:reserved)? row (?:hash|key) | (?:in|on) (?:a single partition|(?:all|\d+) partitions)
    | for deadlock prevention | \( no lock required \) | to prevent a? global deadlock
    | to serialize concurrent updates on the partition locked table
    | \( (?:last use|all_amps|group_amps|one amp|compressed columns allowed
    |bit map set manipulation|set manipulation) \)
    | \( used to materialize [^)]* \) | \( load (?:un)? committed \)
    | \( (?:non)? concurrent load isolated \)
    | in td_\w*?map\d* (?:_\d+nodes?)?
    | to all amps | fanned out into \d+ hash join partitions | of \d+ partitions
    | built as in memory optimized spool with \d+ column partitions?
    | (?:by|and) (?:the)? row (?:hash|key|id) | (?:by way of|by|and) the sort key in spool field \d+
    | eliminating duplicate rows | and non aggregate fields | grouping duplicate rows
    | the (?:input table|result spool file|aggregate spool file)s?
    (?:will not be|is not|will be|is) cached in memory
    | but it is eligible for synchronized scanning
    | and the grouping identifier in field \d+
    | \( contexts = \d+ \) | which is sorted by row (?:hash|key)
    | using (?:covering)? (?:cp merge|row id) spool \d+
    (?:\( (?:\d+ (?:subrow|column) partitions? (?:and)?)? (?:last use)? \))?
    (?:built from \d+ (?:column|combined) partitions? (?:\(\d+ (?:contexts|column partitions)\))?)?
    | new updated rows are built | if the row cannot be found
    | via (?:row id|the row id) | that intersects the following row id bit maps | \d\)
    | samples are specified as a (?:number|percentage|fraction) of rows
    | skipping sort when applicable
    | if one or more rows are inserted (?:into spool \d+)? then go to step \d+
    | and send the rows back to the dispatcher
    | begin explain for remote query .*? (?:end explain for remote query|$)"#;

/// What only ampsim says.
const AMPSIM_ASIDES: &str = r"
    by way of a merge of the amps' sorted rows | with no local aggregation first
    | rows are kept | we skip the first \d+ rows? | we stop after \d+ rows? (?:on each amp)?
    | the result goes on to the next step with no spool
    | we keep the (?:old rows in spool \d+ and the)? (?:old|new) rows in spool \d+
    | if there are none we skip the next \d+ steps?
    | keys are sent in batches of \d+ rows? (?:the first of \d+)?
    and paired with what returns by hashing
    | keys are sent one at a time because .*? \.
    | the types do not match .*? or the amp that it lies on
    | the foreign key .*? is checked (?:one key at a time|in batches of \d+ keys?)
    | the hash table is built on
    (?:spool \d+|the result of step \d+|a (?:list|series) of \d+ (?:row|value)s?)
    | the bit map is built by a bmsms \(bit map set manipulation\) that intersects the row ids of
    | index \d+
    | with statistics on its partition .*? could be read only in the partitions that the subquery names
    | not read .*? since the conditions contradict .*
    | reads \d+ of the \d+ column partitions of .*
    | rows reads writes messages rows moved time \(us\) .*
    | chosen .*? seconds? with its inputs .*";

static COMPILED: LazyLock<Vec<(Meaning, Regex)>> = LazyLock::new(|| {
    PHRASES.iter().map(|(meaning, words)| (*meaning, pattern(&format!("^(?:{words})")))).collect()
});

/// The phrase that starts at a place and ends with a whole word.
pub fn at<'a>(passage: Passage<'a>, start: usize) -> Option<(Meaning, Captures<'a>)> {
    let ahead = &passage.bytes[start..passage.len().min(start + LONGEST_PHRASE)];
    COMPILED.iter().find_map(|(meaning, phrase)| {
        phrase.find(ahead).filter(|found| passage.is_boundary(start + found.end()))?;
        Some((*meaning, phrase.captures(ahead)?))
    })
}
