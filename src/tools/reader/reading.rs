//! Walks through a step phrase by phrase, and notes what each says.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::letters::{Gap, Passage, is_in_word, pattern};
use super::outline::{Outline, Paragraph};
use super::phrases::{self, JOIN_FORMS, JOIN_METHODS, Meaning, VERBS};
use super::plan::{
    Confidence, Geography, Input, Join, Operation, Output, Plan, Skew, Source, Step,
};

/// Twice Teradata's limit, for the database and the table, and room for quotes.
const LONGEST_NAME: usize = 264;

static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: (?:row id)? spool (\d+) | the result of step (\d+)
        | a (?:list|series) of \d+ (?:row|value)s? | no table as the conditions are unsatisfiable)",
    )
});
static BEFORE_TABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(a single|all|\d+) (column|combined)? partitions?
        (?:\( (?:(one|\d+) column partitions?)? (?:and)? (?:\d+ contexts?)? \))? of)?
        ((?:join|hash) index table)?",
    )
});
static JOINED: LazyLock<Regex> =
    LazyLock::new(|| pattern("are (?:(?:left|right|full) outer)? joined using"));
static DURATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\d.]*) (hour|minute|second)"));
static TOTAL_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"total estimated time is ((?:(?:and)? [\d.]* (?:hour|minute|second)s?)+)")
});
static RECOMMENDATION: LazyLock<Regex> =
    LazyLock::new(|| pattern("collect stat | end recommended stats"));

pub fn plan(outline: &Outline) -> Plan {
    let mut plan = Plan { lacks_start: outline.lacks_start, ..Plan::default() };
    outline.steps.iter().for_each(|paragraph| plan.push(step(paragraph)));
    if let Some(ending) = outline.ending {
        plan.total_seconds = TOTAL_TIME.captures(ending.bytes).map(|found| seconds(&found[1]));
        plan.recommended_statistics = recommendations(ending);
    } else if let Some(last) = plan.steps.last_mut() {
        plan.lacks_end = last.operation != Some(Operation::EndTransaction);
        last.is_cut |= plan.lacks_end && !last.text.trim_end_matches(['"', ' ']).ends_with('.');
    }
    plan
}

fn recommendations(ending: Passage) -> Vec<String> {
    let starts: Vec<usize> =
        RECOMMENDATION.find_iter(ending.bytes).map(|found| found.start()).collect();
    let statement = |pair: &[usize]| {
        let words = ending.part(pair[0]..pair[1]).words();
        let statement = words.split(';').next().unwrap_or_default();
        format!("{};", statement.rsplit_once("\".").map_or(statement, |(statement, _)| statement))
    };
    starts.windows(2).filter(|pair| ending.bytes[pair[0]] == b'c').map(statement).collect()
}

fn step(Paragraph { label, passage }: &Paragraph) -> Step {
    let step = Step {
        label: label.clone(),
        text: passage.words(),
        is_cut: label == "?",
        ..Step::default()
    };
    let mut reading = Reading { passage: *passage, at: 0, step, subject: None, unread: Vec::new() };
    while reading.at < passage.len() {
        reading.advance();
    }
    let Reading { mut step, unread, .. } = reading;
    step.unread = unread.into_iter().map(|range| passage.part(range).words()).collect();
    if step.operation.is_none() && step.join.is_some() {
        step.operation = Some(Operation::Join);
    }
    step
}

struct Reading<'a> {
    passage: Passage<'a>,
    at: usize,
    step: Step,
    /// The position of the output that is being described; `None` for a spool that the step uses up
    /// itself.
    subject: Option<usize>,
    unread: Vec<Range<usize>>,
}

impl<'a> Reading<'a> {
    fn advance(&mut self) {
        let start = self.at;
        if self.passage.bytes[start] == b'.' {
            self.at += 1;
            return;
        }
        if self.skip_join_operands() {
            return;
        }
        if let Some((meaning, found)) = phrases::at(self.passage, start) {
            self.at += found[0].len();
            if self.note(meaning, &found).is_some() {
                return;
            }
        }
        self.at =
            (start + 1..).find(|at| self.passage.is_boundary(*at)).unwrap_or(self.passage.len());
        match self.unread.last_mut() {
            // A full stop or a short word such as "and" does not end the run.
            Some(last) if start <= last.end + 4 => last.end = self.at,
            _ => self.unread.push(start..self.at),
        }
    }

    /// `None` if the phrase does not fit here after all.
    fn note(&mut self, meaning: Meaning, found: &Captures) -> Option<()> {
        let group =
            |number| found.get(number).map(|group| String::from_utf8_lossy(group.as_bytes()));
        let spool = || group(1).and_then(|digits| digits.parse().ok());
        let filled = |words: &str| words.replace("$1", &group(1).unwrap_or_default());
        match meaning {
            Meaning::Do => {
                self.act(group(1).map(String::from).or(group(2).map(|_| "none".into())))?
            }
            Meaning::Is(operation) => self.perform(operation)?,
            Meaning::Lock => {
                self.perform(Operation::Lock)?;
                self.input(None)?;
            }
            Meaning::LockedFor => {
                self.step.inputs.pop();
                self.input(None)?;
            }
            Meaning::From => self.input(None)?,
            Meaning::BitMap => {
                self.step.inputs.last_mut()?.qualifiers.push("and a bit map");
                self.input(None)?;
            }
            Meaning::Partitions => {
                // A DELETE "of" partitions lets go of them, and one "from" them seeks rows there.
                if self.step.operation == Some(Operation::Delete) && group(1)? == "of" {
                    self.step.manners.push("whole partitions".into());
                }
                self.input(Some(partitions(&group(2)?, None)))?
            }
            Meaning::Target => self.target()?,
            Meaning::Named => {
                self.table()?;
            }
            Meaning::Map => {
                self.name().filter(|name| name.to_ascii_lowercase().contains("map"))?;
            }
            Meaning::Access(words) => {
                if let Some(input) = self.step.inputs.last_mut() {
                    input.access.get_or_insert(filled(words));
                }
            }
            Meaning::Qualifier(words) => self.step.inputs.last_mut()?.qualifiers.push(words),
            Meaning::Joined => {
                // Over a line break, "a nested" also starts with "an".
                let start = self.at;
                ["a", "an"].iter().find_map(|article| {
                    self.at = self.passage.after(start, article)?;
                    self.join(group(1).as_deref())
                })?
            }
            Meaning::NoJoinCondition => self.step.join.as_mut()?.has_no_condition = true,
            Meaning::EliminatesPartitions => self.step.join.as_mut()?.eliminates_partitions = true,
            Meaning::JoinsAllParts => self.step.join.as_mut()?.skew = Some(Skew::All),
            Meaning::Manner(manner) => self.step.manners.push(manner.into()),
            Meaning::Merges(changes) => {
                *self.step.operation.as_mut().filter(|known| **known == Operation::Merge)? =
                    Operation::MergeInto;
                self.step.manners.push(changes.into());
            }
            Meaning::Top(words) => self.step.top = Some(filled(words)),
            Meaning::TopAccess(words) => self.step.inputs.last_mut()?.access = Some(words.into()),
            Meaning::RunsIf(words) => self.step.runs_if = Some(filled(words)),
            Meaning::Fallback => self.step.fallback = group(1).map(String::from),
            Meaning::Part(part) => self.step.outputs.last_mut()?.part = Some(part),
            Meaning::ResultSpool => {
                let spool = spool()?;
                let moves = self.step.outputs.drain(..).filter_map(|output| output.geography);
                let moves = moves.filter(|way| *way != Geography::Local);
                self.step.manners.extend(moves.map(|way| way.name().into()));
                self.output(Some(spool));
            }
            Meaning::IntoSpool if found.get(2).is_some() => self.subject = None,
            Meaning::IntoSpool | Meaning::Subject => {
                self.output(Some(spool()?));
            }
            Meaning::Sent(geography) => self.send(geography),
            Meaning::Sorted => self.sort(spool()),
            Meaning::Grouped => {
                self.sort(spool());
                self.step.manners.push("SORT/GROUP".into());
            }
            Meaning::Size => {
                let output = self.output(spool());
                // Teradata prints stars for a figure that is too large.
                let figure =
                    |number| group(number).map(|digits| digits.parse().unwrap_or(f64::INFINITY));
                (output.rows, output.bytes) = (figure(3), figure(4));
                output.confidence = group(2).map(|level| match &*level {
                    "no" => Confidence::No,
                    "low" => Confidence::Low,
                    "high" => Confidence::High,
                    _ => Confidence::IndexJoin,
                });
            }
            Meaning::Time => self.step.seconds = Some(seconds(&found[1])),
            Meaning::List => self.skip_list(),
            Meaning::Aside => {}
        }
        Some(())
    }

    /// Reads the verb that follows "We do".
    fn act(&mut self, amps: Option<String>) -> Option<()> {
        let &(verb, operation) = VERBS.iter().find(|(verb, _)| self.take(verb))?;
        if (self.step.operation, operation) == (Some(Operation::Update), Operation::Insert) {
            self.step.operation = Some(Operation::Upsert);
            self.step.manners.push("UPDATE or else INSERT".into());
            return Some(());
        }
        self.perform(operation)?;
        self.step.amps = amps;
        self.step.manners.extend(match verb {
            "partial sum" => Some("partial".into()),
            "sort group" => Some("SORT/GROUP".into()),
            _ => None,
        });
        Some(())
    }

    /// A step does one thing, though it may take several locks. More means that a step's number was
    /// lost.
    fn perform(&mut self, operation: Operation) -> Option<()> {
        let fits =
            self.step.operation.is_none_or(|known| known == operation && known == Operation::Lock);
        fits.then(|| self.step.operation = Some(operation))
    }

    fn take(&mut self, words: &str) -> bool {
        self.passage.after(self.at, words).inspect(|end| self.at = *end).is_some()
    }

    fn ahead(&self, letters: usize) -> &'a [u8] {
        &self.passage.bytes[self.at..self.passage.len().min(self.at + letters)]
    }

    fn input(&mut self, mut some_partitions: Option<String>) -> Option<()> {
        let text = |found: &Captures, group| {
            Some(String::from_utf8_lossy(found.get(group)?.as_bytes()).into_owned())
        };
        let before = BEFORE_TABLE.captures(self.ahead(LONGEST_NAME))?;
        self.at += before[0].len();
        if let Some(count) = text(&before, 1) {
            let columns =
                text(&before, 3).map(|columns| partitions(&columns, Some("column".into())));
            let columns = columns.map(|columns| format!(" ({columns})")).unwrap_or_default();
            some_partitions = Some(partitions(&count, text(&before, 2)) + &columns);
        }
        let found = SOURCE.captures(self.ahead(LONGEST_NAME));
        let source = match found.filter(|found| self.passage.is_boundary(self.at + found[0].len()))
        {
            Some(found) => {
                self.at += found[0].len();
                match (text(&found, 1), text(&found, 2)) {
                    (Some(spool), _) => Source::Spool(spool.parse().ok()?),
                    (_, Some(step)) => Source::Step(step),
                    _ => Source::Values,
                }
            }
            None => self.table()?,
        };
        self.step.inputs.push(Input {
            partitions: some_partitions,
            is_join_index: before.get(4).is_some(),
            ..Input::of(source)
        });
        Some(())
    }

    fn table(&mut self) -> Option<Source> {
        let name = self.name()?;
        let alias =
            if self.passage.is_capital(self.at) && self.take("as") { self.name() } else { None };
        Some(Source::Table { name, alias })
    }

    fn target(&mut self) -> Option<()> {
        use Operation::{Insert, Merge, MergeDelete, MergeInto, MergeUpdate, Update, Upsert};
        let writes = matches!(
            self.step.operation?,
            Insert | Merge | MergeDelete | MergeInto | MergeUpdate | Update | Upsert
        );
        if !writes || self.step.outputs.iter().any(|output| output.table.is_some()) {
            return None;
        }
        self.at += BEFORE_TABLE.find(self.ahead(LONGEST_NAME))?.len();
        let table = self.name();
        self.step.outputs.push(Output { table, ..Output::default() });
        Some(())
    }

    /// A name goes on over a line break only if that leads to a known phrase or to the end of a
    /// sentence.
    fn name(&mut self) -> Option<String> {
        let (passage, start) = (self.passage, self.at);
        let first = self.end_of_name(start).filter(|end| *end > start)?;
        let mut end = first;
        loop {
            // A name has two parts at most, so a second dot is a full stop.
            let ends_sentence = passage.bytes[end - 1] == b'.'
                && (passage.gap(end) == Gap::Blank
                    || passage.bytes[start..end - 1].contains(&b'.'));
            let has_alias = passage.is_capital(end) && passage.after(end, "as").is_some();
            let leads_on =
                || phrases::at(passage, end).is_some_and(|(_, found)| found[0].len() > 3);
            if end == passage.len()
                || ends_sentence
                || has_alias
                || passage.gap(end) == Gap::Comma
                || leads_on()
            {
                break;
            }
            let further = self
                .end_of_name(end)
                .filter(|further| *further > end && further - start < LONGEST_NAME);
            match further.filter(|_| passage.gap(end) == Gap::LineBreak) {
                Some(further) => end = further,
                None => {
                    end = first;
                    break;
                }
            }
        }
        self.at = end;
        let name: String = passage.part(start..end).written().lines().collect();
        Some(name.trim_end_matches('.').to_owned())
    }

    fn end_of_name(&self, start: usize) -> Option<usize> {
        let mut is_quoted = false;
        (start..start + LONGEST_NAME).find(|at| {
            let Some(&letter) = self.passage.bytes.get(*at) else { return true };
            let is_parted = *at > start && self.passage.gap(*at) != Gap::None;
            let ends =
                !is_quoted && (is_parted || !(is_in_word(letter) || matches!(letter, b'.' | b'"')));
            is_quoted ^= letter == b'"';
            ends
        })
    }

    /// The inputs are named again before the method: "Spool 2 and db.t are joined using".
    fn skip_join_operands(&mut self) -> bool {
        let ([first, second, ..], None) = (&self.step.inputs[..], &self.step.join) else {
            return false;
        };
        let names_one = [first, second].iter().any(|input| {
            let lead = match &input.source {
                Source::Table { name, .. } => name.split('.').next().unwrap_or_default().to_owned(),
                Source::Spool(spool) => format!("spool {spool}"),
                Source::Step(_) => "the result of step".into(),
                Source::Values => {
                    return ["a list of", "a series of", "no table"]
                        .iter()
                        .any(|words| self.has(words));
                }
            };
            self.has(&lead)
        });
        let ends_sentence =
            |at: usize| self.passage.bytes[at - 1] == b'.' && self.passage.gap(at) == Gap::Blank;
        let is_one_sentence = |letters: usize| !(self.at + 1..self.at + letters).any(ends_sentence);
        let joined = JOINED
            .find(self.ahead(4 * LONGEST_NAME))
            .filter(|found| names_one && found.start() > 0 && is_one_sentence(found.start()));
        joined.inspect(|found| self.at += found.start()).is_some()
    }

    /// Whether these words come next, perhaps in quotes.
    fn has(&self, words: &str) -> bool {
        let quote = usize::from(self.passage.bytes[self.at] == b'"');
        self.passage.after(self.at + quote, words).is_some()
    }

    fn join(&mut self, outer: Option<&str>) -> Option<()> {
        let mut forms = Vec::from_iter(outer.map(|side| match side {
            "left" => "left outer",
            "right" => "right outer",
            _ => "full outer",
        }));
        while let Some(form) = JOIN_FORMS.iter().find(|form| self.take(form)) {
            forms.push(form);
        }
        let method = JOIN_METHODS.iter().find(|method| self.take(method))?;
        self.take("join");
        self.step.join = Some(Join { method, forms, ..Join::default() });
        Some(())
    }

    /// The output to that spool, or with `None` the last one. It is added if the text has not named
    /// it.
    fn output(&mut self, spool: Option<u64>) -> &mut Output {
        let outputs = &mut self.step.outputs;
        let known = outputs.iter().rposition(|output| spool.is_none() || output.spool == spool);
        let at = known.unwrap_or_else(|| {
            outputs.push(Output { spool, ..Output::default() });
            outputs.len() - 1
        });
        self.subject = Some(at);
        &mut outputs[at]
    }

    fn send(&mut self, geography: Geography) {
        if geography == Geography::Redistributed {
            self.skip_list();
        }
        match self.subject {
            Some(output) => self.step.outputs[output].geography = Some(geography),
            None if self.step.operation.is_none() => self.output(None).geography = Some(geography),
            None if geography == Geography::Local => {}
            None => self.step.manners.push(geography.name().into()),
        }
    }

    fn sort(&mut self, spool: Option<u64>) {
        if let (None, Some(spool), false) = (self.step.operation, spool, self.step.is_cut) {
            self.step.operation = Some(Operation::Sort);
            self.step.inputs.push(Input::of(Source::Spool(spool)));
        }
        self.output(spool).is_sorted = true;
    }

    fn skip_list(&mut self) {
        if self.ahead(1) != b"(" {
            return;
        }
        let (mut depth, mut is_in_string) = (0, false);
        let length = self.passage.bytes[self.at..].iter().position(|letter| {
            match letter {
                b'\'' => is_in_string = !is_in_string,
                b'(' if !is_in_string => depth += 1,
                b')' if !is_in_string => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        // A list that never closes was cut short, and hides whatever follows it.
        self.step.is_cut |= length.is_none();
        self.at = length.map_or(self.passage.len(), |length| self.at + length + 1);
    }
}

fn partitions(count: &str, kind: Option<String>) -> String {
    let kind = kind.map(|kind| kind + " ").unwrap_or_default();
    if matches!(count, "asingle" | "one" | "1") {
        format!("1 {kind}partition")
    } else {
        format!("{count} {kind}partitions")
    }
}

/// As in "1 minute and 53 seconds".
fn seconds(words: &[u8]) -> f64 {
    let part = |found: Captures| {
        let unit = match &found[2] {
            b"hour" => 3600.0,
            b"minute" => 60.0,
            _ => 1.0,
        };
        String::from_utf8_lossy(&found[1]).parse().unwrap_or(f64::INFINITY) * unit
    };
    DURATION.captures_iter(words).map(part).sum()
}
