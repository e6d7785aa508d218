//! Finds the plans in a text, and where each of their steps starts and ends.
//!
//! Indentation seldom survives a paste, so only the numbers and the words tell a parallel step from
//! the next one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::MAX_STEPS;
use super::letters::{Gap, Passage, pattern};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+ [.)] | [a-z] \)"));
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?:first|next|finally)? we (?:do an?|lock|execute the|send out|spoil)")
});
static ENDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"the contents of spool | as the result of statement \d | no rows are returned to the user
        | the rows? (?:is|are) sent directly back | begin recommended stats",
    )
});
/// Another system's plan, quoted inside a step.
static REMOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("begin explain for remote query .*? (?:end explain for remote query|$)")
});
static TAIL_OF_A_STEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:second|minute|hour)s?\. | \d rows?\. | \d bytes\)\. | (?:the|all) amps\.
        | by row hash\. | for (?:read|write|access)\. | deadlock\.) $",
    )
});

pub struct TooManySteps;

#[derive(Default)]
pub struct Outline<'a> {
    pub steps: Vec<Paragraph<'a>>,
    /// From the sentence on what is sent back, to the next plan.
    pub ending: Option<Passage<'a>>,
    pub lacks_start: bool,
}

pub struct Paragraph<'a> {
    /// `4`, or `4.2` for the second of step 4's parallel steps. `?` if its number is cut off.
    pub label: String,
    pub passage: Passage<'a>,
}

/// A step's number.
#[derive(Clone, Copy)]
struct Mark {
    number: u32,
    start: usize,
    /// Where the step's words start.
    body: usize,
}

pub fn plans(text: Passage<'_>) -> Result<Vec<Outline<'_>>, TooManySteps> {
    let mut marks = numbered(text);
    if marks.is_empty() {
        marks = unnumbered(text);
    }
    if marks.len() > MAX_STEPS {
        return Err(TooManySteps);
    }
    let mut plans = Vec::new();
    let mut plan = opening_fragment(text, marks.first());
    // The last step's number, and in a parallel block the number of the last step inside it.
    let (mut outer, mut inner) = (0, None::<u32>);
    for (at, mark) in marks.iter().enumerate() {
        let passage = text.part(mark.body..marks.get(at + 1).map_or(text.len(), |next| next.start));
        inner =
            inner.filter(|last| is_inner(text, &marks[at..], outer, *last)).map(|_| mark.number);
        let label = match inner {
            Some(inner) => format!("{outer}.{inner}"),
            None => {
                if plan.ending.is_some() || (mark.number == 1 && outer > 0) {
                    plans.push(std::mem::take(&mut plan));
                }
                plan.lacks_start |= plan.steps.is_empty() && mark.number != 1;
                outer = mark.number;
                outer.to_string()
            }
        };
        let heading = parallel_heading(passage, 0);
        inner = heading.map(|_| 0).or(inner);
        // A heading is no step, unless steps that are numbered in some other way stand under it.
        if heading.is_none_or(|end| passage.bytes[end..].iter().any(u8::is_ascii_alphabetic)) {
            plan.push(label, passage);
        }
    }
    plans.push(plan);
    Ok(plans)
}

impl<'a> Outline<'a> {
    fn push(&mut self, label: String, passage: Passage<'a>) {
        let end = ENDING.find(passage.bytes).map(|found| found.start());
        self.ending = end.map(|end| passage.part(end..passage.len()));
        self.steps
            .push(Paragraph { label, passage: passage.part(0..end.unwrap_or(passage.len())) });
    }
}

/// What stands before the first number is the query or a banner, unless it ends as a step does.
fn opening_fragment<'a>(text: Passage<'a>, first: Option<&Mark>) -> Outline<'a> {
    let before = text.part(0..first.map_or(text.len(), |mark| mark.start));
    let end = ENDING.find(before.bytes).map_or(before.len(), |found| found.start());
    let is_whole = first.is_some_and(|mark| text.after(mark.body, "first we").is_some());
    let mut plan = Outline::default();
    if !is_whole
        && (TAIL_OF_A_STEP.is_match(&before.bytes[..end]) || OPENING.is_match(before.bytes))
    {
        plan.push("?".into(), before);
        plan.lacks_start = true;
    }
    plan
}

fn parallel_heading(text: Passage, at: usize) -> Option<usize> {
    text.after(after_ordinal(text, at), "we execute the following steps in parallel")
}

fn after_ordinal(text: Passage, at: usize) -> usize {
    ["first", "next", "finally", "then"].iter().find_map(|word| text.after(at, word)).unwrap_or(at)
}

/// Whether the first of `marks` goes on with the parallel block of step `outer`, whose last step
/// was `last`.
fn is_inner(text: Passage, marks: &[Mark], outer: u32, last: u32) -> bool {
    let number = marks[0].number;
    if number != last + 1 || parallel_heading(text, marks[0].body).is_some() {
        return false;
    }
    // It could be either. It is inside the block if the numbers run on and then fall back to it.
    let runs_on = |pair: &&[Mark]| pair[0].number + 1 == pair[1].number;
    let fall = || marks.windows(2).find(|pair| !runs_on(pair));
    number != outer + 1 || fall().is_some_and(|pair| pair[1].number == number)
}

fn numbered(text: Passage) -> Vec<Mark> {
    let mut remote = REMOTE.find_iter(text.bytes).peekable();
    let mut marks: Vec<Mark> = Vec::new();
    // What looks like a step in unknown words. It is one if the next sure step's number follows on
    // from it.
    let mut doubtful: Vec<Mark> = Vec::new();
    let mut highest = 0;
    for found in NUMBER.find_iter(text.bytes) {
        while remote.next_if(|quoted| quoted.end() <= found.start()).is_some() {}
        if marks.len() > MAX_STEPS
            || remote.peek().is_some_and(|quoted| quoted.start() < found.start())
        {
            continue;
        }
        let last = marks.last().copied();
        let expected = [highest + 1, last.map_or(1, |last| last.number + 1)];
        let Some(mark) = Mark::read(text, found.range(), expected) else { continue };
        if mark.is_sure(text, last, expected) {
            let (first_new, mut wanted) = (marks.len(), mark.number);
            for earlier in doubtful.drain(..).rev() {
                if earlier.number + 1 == wanted && earlier.number > highest {
                    marks.push(earlier);
                    wanted = earlier.number;
                }
            }
            marks[first_new..].reverse();
            marks.push(mark);
            highest = if text.after(mark.body, "first we").is_some() {
                1
            } else {
                highest.max(mark.number)
            };
        } else if mark.is_numeral(text)
            && text.is_capital(mark.body)
            && matches!(text.gap(mark.start), Gap::Blank | Gap::LineBreak)
        {
            doubtful.push(mark);
        }
    }
    marks
}

impl Mark {
    /// A line may break inside a number, or the line before may end with another, so `expected`
    /// decides.
    fn read(
        text: Passage,
        Range { start, end: body }: Range<usize>,
        expected: [u32; 2],
    ) -> Option<Self> {
        let close = body - 1;
        let digit = |letter: &u8| {
            u32::from(if letter.is_ascii_digit() { letter - b'0' } else { letter - b'a' + 1 })
        };
        let starts = (start.max(close.saturating_sub(4))..close).filter(|at| text.is_boundary(*at));
        let mut readings = starts.map(|start| {
            let number =
                text.bytes[start..close].iter().fold(0, |sum, letter| sum * 10 + digit(letter));
            Self { number, start, body }
        });
        let mark =
            readings.clone().find(|mark| expected.contains(&mark.number)).or(readings.next_back());
        mark.filter(|mark| mark.number > 0)
    }

    /// As in `4)`, rather than a manual's `d)` or a web page's `4.`.
    fn is_numeral(&self, text: Passage) -> bool {
        text.bytes[self.start].is_ascii_digit() && text.bytes[self.body - 1] == b')'
    }

    fn is_sure(&self, text: Passage, last: Option<Mark>, expected: [u32; 2]) -> bool {
        let Self { number, start, body } = *self;
        let follows_sentence =
            start == 0 || (text.bytes[start - 1] == b'.' && text.gap(start) != Gap::None);
        if text.after(after_ordinal(text, body), "we").is_some() {
            return follows_sentence
                || text.after(body, "first we").is_some()
                || (self.is_numeral(text) && !is_in_literal(text, last, start));
        }
        let is_in_plan = || last.is_some_and(|last| !ENDING.is_match(&text.bytes[last.body..body]));
        follows_sentence
            && self.is_numeral(text)
            && text.is_capital(body)
            && expected.contains(&number)
            && is_in_plan()
    }
}

/// Whether a place is inside a string of a condition, which may hold any words.
fn is_in_literal(text: Passage, step: Option<Mark>, at: usize) -> bool {
    const LONGEST_CONDITION: usize = 2000;
    let start = step.map_or(at, |step| step.body).max(at.saturating_sub(LONGEST_CONDITION)).min(at);
    let quotes = text.bytes[start..at].iter().filter(|letter| **letter == b'\'').count();
    text.gap(at) != Gap::LineBreak && quotes % 2 == 1
}

/// A list that is copied from a web page loses its numbers. The steps are then counted.
fn unnumbered(text: Passage) -> Vec<Mark> {
    let starts = OPENING.find_iter(text.bytes).map(|found| found.start());
    let starts = starts.filter(|start| text.is_capital(*start) && text.is_boundary(*start));
    let starts = starts.filter(|start| parallel_heading(text, *start).is_none());
    starts.zip(1..).map(|(start, number)| Mark { number, start, body: start }).collect()
}
