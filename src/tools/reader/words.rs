//! Figures and lists, as the reader words them.

use crate::numbers;

const MAX_LISTED: usize = 8;

pub(super) fn figure(count: f64) -> String {
    if count.is_finite() { numbers::grouped(count) } else { "***".into() }
}

pub(super) fn rows(count: f64) -> String {
    format!("{} {}", figure(count), if count == 1.0 { "row" } else { "rows" })
}

pub(super) fn seconds(seconds: f64) -> String {
    match seconds {
        100.0.. => figure(seconds),
        0.0 | 0.01.. => format!("{seconds:.2}"),
        _ => seconds.to_string(),
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// As [`joined`], with a count in the place of a long list's end.
pub(super) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown = joined(items.by_ref().take(MAX_LISTED));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
