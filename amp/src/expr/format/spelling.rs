//! Whole numbers as Roman numerals and as English words.

const ROMAN: [(i64, &str); 13] = [
    (1000, "M"),
    (900, "CM"),
    (500, "D"),
    (400, "CD"),
    (100, "C"),
    (90, "XC"),
    (50, "L"),
    (40, "XL"),
    (10, "X"),
    (9, "IX"),
    (5, "V"),
    (4, "IV"),
    (1, "I"),
];

const BELOW_TWENTY: &str = "Zero One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve \
    Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen";
const TENS: [&str; 8] =
    ["Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"];

/// `None` outside 1 to 3999.
pub fn roman(number: i64) -> Option<String> {
    let mut rest = Some(number).filter(|number| (1..4000).contains(number))?;
    let mut numeral = String::new();
    for (value, letters) in ROMAN {
        numeral += &letters.repeat((rest / value) as usize);
        rest %= value;
    }
    Some(numeral)
}

/// Reads what [`roman`] writes, in any case.
pub fn from_roman(numeral: &str) -> Option<i64> {
    let (mut rest, mut number) = (numeral, 0);
    for (value, letters) in ROMAN {
        while super::phrase::take(&mut rest, letters).is_some() {
            number += value;
        }
    }
    roman(number)?.eq_ignore_ascii_case(numeral).then_some(number)
}

/// A number that is not negative, such as "Two Thousand Twenty-Four".
pub fn cardinal(number: i64) -> String {
    let units = [(1_000_000, "Million"), (1000, "Thousand"), (100, "Hundred")];
    let (head, separator, rest) = match units.into_iter().find(|&(unit, _)| number >= unit) {
        Some((unit, name)) => (format!("{} {name}", cardinal(number / unit)), ' ', number % unit),
        None if number >= 20 => (TENS[number as usize / 10 - 2].into(), '-', number % 10),
        None => return BELOW_TWENTY.split(' ').nth(number as usize).unwrap_or_default().into(),
    };
    if rest == 0 { head } else { format!("{head}{separator}{}", cardinal(rest)) }
}

/// Such as "Twenty-First".
pub fn ordinal(number: i64) -> String {
    let endings = [
        ("One", "First"),
        ("Two", "Second"),
        ("Three", "Third"),
        ("ve", "fth"),
        ("Eight", "Eighth"),
        ("Nine", "Ninth"),
        ("y", "ieth"),
    ];
    let words = cardinal(number);
    let irregular = endings
        .iter()
        .find_map(|(ending, new)| Some(format!("{}{new}", words.strip_suffix(ending)?)));
    irregular.unwrap_or_else(|| words + "th")
}

/// The letters after the digits of 1st, 2nd, 3rd or 4th.
pub fn ordinal_suffix(number: i64) -> &'static str {
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

/// A year as it is spoken, such as "Nineteen Eighty-Four".
pub fn spoken_year(year: i64) -> String {
    match (year / 100, year % 100) {
        (century @ 1.., rest @ 10..) => format!("{} {}", cardinal(century), cardinal(rest)),
        _ => cardinal(year),
    }
}
