//! Puts each `${NAME}` back in a workload's text, so that what is written from it serves other runs.

use parser::{Span, TokenClass};

use super::edit::{Edit, edited};

/// Where a variable's value stands in a filled text.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub span: Span,
}

impl Variable {
    pub fn unfilled(&self) -> Edit {
        Edit::new(self.span, format!("${{{}}}", self.name))
    }

    pub fn touches(&self, span: Span) -> bool {
        self.span.start <= span.end && span.start <= self.span.end
    }
}

/// The names of one request, each as it was written before its variables were filled.
#[derive(Default)]
pub struct WrittenNames(Vec<(String, String)>);

impl WrittenNames {
    /// `None` if other words for the request might lose a variable: it stands outside a name, where
    /// a rewrite may compute with its value, or a name is written both with and without it.
    pub fn of(sql: &str, offset: usize, variables: &[Variable]) -> Option<Self> {
        let request = Span::new(offset, offset + sql.len());
        let mut left: Vec<&Variable> = variables.iter().filter(|it| it.touches(request)).collect();
        if left.is_empty() {
            return Some(Self::default());
        }
        let mut names: Vec<(String, String)> = Vec::new();
        for span in name_spans(sql) {
            let (start, end) = (offset + span.start, offset + span.end);
            let within = left.extract_if(.., |it| start <= it.span.start && it.span.end <= end);
            let edits: Vec<Edit> = within.map(|it| it.unfilled().from(start)).collect();
            let (filled, written) = (span.text(sql), edited(span.text(sql), &edits));
            match names.iter().find(|(known, _)| known.eq_ignore_ascii_case(filled)) {
                Some((_, known)) if !known.eq_ignore_ascii_case(&written) => return None,
                Some(_) => {}
                None => names.push((filled.to_owned(), written)),
            }
        }
        names.retain(|(filled, written)| filled != written);
        left.is_empty().then_some(Self(names))
    }

    pub fn restore(&self, sql: &str) -> String {
        let edit = |span: Span| {
            let known =
                self.0.iter().find(|(filled, _)| filled.eq_ignore_ascii_case(span.text(sql)));
            known.map(|(_, written)| Edit::new(span, written))
        };
        edited(sql, &name_spans(sql).filter_map(edit).collect::<Vec<_>>())
    }
}

fn name_spans(sql: &str) -> impl Iterator<Item = Span> {
    parser::highlight(sql).filter(|(class, _)| *class == TokenClass::Name).map(|(_, span)| span)
}
