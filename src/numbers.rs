//! Counts and times in words, as EXPLAIN and messages write them.

/// As in `179,308`.
pub fn grouped(number: f64) -> String {
    let whole = number.max(0.0).round_ties_even();
    // Each cost line has several, and an integer is much the quicker to write.
    let mut digits = if whole < 1e18 { (whole as u64).to_string() } else { format!("{whole:.0}") };
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

/// As in `1 row` or `20 rows`.
pub fn counted(number: f64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number.round() == 1.0 { "" } else { "s" })
}

/// As in Teradata: in two units from a minute up, and else to hundredths. Less has two digits that
/// are not zero.
pub fn seconds(time_us: f64) -> String {
    let in_two_units = |count: f64, large: &str, small: &str| match count.round() {
        count if count % 60.0 == 0.0 => counted(count / 60.0, large),
        count => format!(
            "{} and {}",
            counted((count / 60.0).floor(), large),
            counted(count % 60.0, small)
        ),
    };
    let decimals = match time_us {
        3_599_500_000.0.. => return in_two_units(time_us / 60e6, "hour", "minute"),
        59_995_000.0.. => return in_two_units(time_us / 1e6, "minute", "second"),
        99_500.0.. => 2,
        9_950.0.. => 3,
        995.0.. => 4,
        _ => 5,
    };
    format!("{:.decimals$} seconds", time_us / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_in_teradata() {
        assert_eq!(
            [0.0, 999.4, 999.6, 1_234_567.0].map(grouped),
            ["0", "999", "1,000", "1,234,567"]
        );
        assert_eq!([counted(1.2, "row"), counted(2.0, "row")], ["1 row", "2 rows"]);
        assert_eq!([seconds(530_000.0), seconds(410.0)], ["0.53 seconds", "0.00041 seconds"]);
        assert_eq!(
            [61e6, 3599.9e6, 9000e6].map(seconds),
            ["1 minute and 1 second", "1 hour", "2 hours and 30 minutes"]
        );
    }
}
