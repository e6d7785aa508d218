//! A plan as its text tells it. Whatever the text does not say is `None`.

use std::fmt;

#[derive(Debug, Default)]
pub struct Plan {
    pub name: String,
    pub steps: Vec<Step>,
    pub total_seconds: Option<f64>,
    /// The statements that DIAGNOSTIC HELPSTATS adds.
    pub recommended_statistics: Vec<String>,
    pub lacks_start: bool,
    pub lacks_end: bool,
}

#[derive(Debug, Default)]
pub struct Step {
    pub label: String,
    pub text: String,
    pub operation: Option<Operation>,
    /// `all`, `group`, `two` and so on.
    pub amps: Option<String>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub join: Option<Join>,
    /// What else tells its way of working, such as a SUM's `global`.
    pub manner: Option<&'static str>,
    pub seconds: Option<f64>,
    /// The runs of words that no known phrase accounts for.
    pub unread: Vec<String>,
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Lock,
    Retrieve,
    Join,
    Sum,
    StatFunction,
    Sampling,
    Sort,
    Bitmap,
    Insert,
    Merge,
    MergeUpdate,
    MergeDelete,
    Update,
    Delete,
    Abort,
    Statistics,
    Definition,
    Spoil,
    EndFragment,
    EndTransaction,
}

#[derive(Debug)]
pub struct Input {
    pub source: Source,
    /// As in `all-rows scan` or `index # 4`.
    pub access: Option<String>,
    /// As in `3 partitions`.
    pub partitions: Option<String>,
    /// The positions of the earlier steps that wrote it.
    pub writers: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Table {
        name: String,
        alias: Option<String>,
    },
    Spool(u64),
    /// The rows of the step with that label, which ampsim may pass on with no spool.
    Step(String),
    /// Rows that the request itself gives.
    Values,
}

#[derive(Debug, Default)]
pub struct Output {
    pub spool: Option<u64>,
    pub table: Option<String>,
    pub geography: Option<Geography>,
    pub is_sorted: bool,
    /// Of a duplicated spool, all the copies. Infinite where Teradata prints `***`.
    pub rows: Option<f64>,
    pub bytes: Option<f64>,
    pub confidence: Option<Confidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geography {
    Local,
    Redistributed,
    FewAmps,
    OneAmp,
    Duplicated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    No,
    IndexJoin,
    Low,
    High,
}

#[derive(Debug, Default)]
pub struct Join {
    /// `merge`, `hash`, `product`, `nested` and so on.
    pub method: &'static str,
    /// The words before the method, such as `left outer` and `dynamic`.
    pub forms: Vec<&'static str>,
    pub has_no_condition: bool,
}

impl Plan {
    pub fn understood(&self) -> usize {
        self.steps.iter().filter(|step| step.is_understood()).count()
    }

    /// The largest estimate, since each step that adds to a spool gives its size so far.
    pub fn rows_of(&self, input: &Input) -> Option<f64> {
        input
            .writers
            .iter()
            .filter_map(|writer| input.output_of(&self.steps[*writer])?.rows)
            .reduce(f64::max)
    }
}

impl Step {
    /// Whether every word of it was read, and nothing is missing.
    pub fn is_understood(&self) -> bool {
        let is_complete = match self.operation {
            None => false,
            Some(Operation::Join) => self.join.is_some() && self.inputs.len() >= 2,
            Some(_) => true,
        };
        is_complete && self.unread.is_empty() && !self.is_cut
    }

    /// Whether it only keeps order, and handles no rows.
    pub fn is_bookkeeping(&self) -> bool {
        use Operation::{EndFragment, EndTransaction, Lock, Spoil};
        matches!(self.operation, Some(Lock | Spoil | EndFragment | EndTransaction))
    }

    pub fn operation_name(&self) -> &'static str {
        self.operation.map_or("?", Operation::name)
    }

    /// The join method, or else the way to the rows.
    pub fn method(&self) -> String {
        if let Some(join) = &self.join {
            return join.to_string();
        }
        let ways = self.inputs.iter().filter_map(Input::way);
        ways.chain(self.manner.map(String::from)).collect::<Vec<_>>().join(", ")
    }

    pub fn rows(&self) -> Option<f64> {
        self.outputs.iter().filter_map(|output| output.rows).reduce(|a, b| a + b)
    }

    pub fn bytes(&self) -> Option<f64> {
        self.outputs.iter().filter_map(|output| output.bytes).reduce(|a, b| a + b)
    }

    pub fn confidence(&self) -> Option<Confidence> {
        self.outputs.iter().filter_map(|output| output.confidence).min()
    }

    pub fn sends(&self, geography: Geography) -> bool {
        self.outputs.iter().any(|output| output.geography == Some(geography))
    }
}

impl Input {
    /// What a step that wrote it says of it.
    pub fn output_of<'a>(&self, writer: &'a Step) -> Option<&'a Output> {
        writer.outputs.iter().find(|output| match self.source {
            Source::Spool(spool) => output.spool == Some(spool),
            _ => true,
        })
    }

    pub fn table(&self) -> Option<&str> {
        if let Source::Table { name, .. } = &self.source { Some(name) } else { None }
    }

    /// How a table is read. A spool is nearly always scanned, which tells nothing.
    pub fn way(&self) -> Option<String> {
        self.table()?;
        match (&self.partitions, self.access.as_deref()) {
            (Some(partitions), None | Some("all-rows scan")) => Some(partitions.clone()),
            (Some(partitions), Some(access)) => Some(format!("{access} in {partitions}")),
            (None, access) => access.map(String::from),
        }
    }
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lock => "LOCK",
            Self::Retrieve => "RETRIEVE",
            Self::Join => "JOIN",
            Self::Sum => "SUM",
            Self::StatFunction => "STAT FUNCTION",
            Self::Sampling => "SAMPLING",
            Self::Sort => "SORT",
            Self::Bitmap => "BMSMS",
            Self::Insert => "INSERT",
            Self::Merge => "MERGE",
            Self::MergeUpdate => "MERGE UPDATE",
            Self::MergeDelete => "MERGE DELETE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Abort => "ABORT TEST",
            Self::Statistics => "STATISTICS",
            Self::Definition => "DDL",
            Self::Spoil => "SPOIL",
            Self::EndFragment => "END PLAN FRAGMENT",
            Self::EndTransaction => "END TRANSACTION",
        }
    }
}

impl Geography {
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Redistributed => "redistributed",
            Self::FewAmps => "to few AMPs",
            Self::OneAmp => "to one AMP",
            Self::Duplicated => "duplicated",
        }
    }
}

impl Confidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::No => "no",
            Self::IndexJoin => "index join",
            Self::Low => "low",
            Self::High => "high",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Table { name, alias: None } => f.write_str(name),
            Self::Table { name, alias: Some(alias) } => write!(f, "{name} {alias}"),
            Self::Spool(spool) => write!(f, "Spool {spool}"),
            Self::Step(label) => write!(f, "step {label}"),
            Self::Values => f.write_str("values"),
        }
    }
}

impl fmt::Display for Join {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.forms.iter().try_for_each(|form| write!(f, "{form} "))?;
        f.write_str(self.method)
    }
}
