//! The functions of Teradata's calendar, whose weeks start on Sunday and which starts in 1900.

use super::definition::{ScalarFunction, function};
use super::signature::{INTEGER, Param, Returns};
use crate::expr::kernel::Row;
use crate::expr::kernel::datetime::Moment;
use crate::temporal::CivilDate;
use crate::{DataType, Error, Result};

/// 1900-01-01, as days since 1970.
const FIRST_DAY: i64 = -25_567;

/// The examples are all for 2024-05-17, a Friday. A second value is that in the ISO calendar.
macro_rules! number {
    ($name:literal, $doc:literal, $result:literal, |$day:ident| $value:expr $(, $iso:expr)?) => {
        function($name, "date [, calendar]", $doc)
            .example(concat!($name, "(DATE '2024-05-17')"), $result)
            .typed(&[Param::Day, Param::Text], INTEGER)
            .by_batch(|call, _| {
                call.each_int(|row| {
                    let $day = row.moment(0);
                    $(if is_iso(row) {
                        return Ok($iso.into());
                    })?
                    check_calendar(row, $name).map(|()| $value.into())
                })
            })
    };
}

macro_rules! date {
    ($name:literal, $doc:literal, $result:literal, |$day:ident| $days:expr $(, $iso:expr)?) => {
        function($name, "date [, calendar]", $doc)
            .example(concat!($name, "(DATE '2024-05-17')"), $result)
            .typed(&[Param::Date, Param::Text], Returns::Type(DataType::Date))
            .by_row(|row| {
                let $day = row.moment(0);
                $(if is_iso(row) {
                    return $day.on_day($iso).to_value(DataType::Date);
                })?
                check_calendar(row, $name)?;
                $day.on_day($days).to_value(DataType::Date)
            })
    };
}

pub static FUNCTIONS: &[ScalarFunction] = &[
    number!(
        "TD_DAY_OF_WEEK",
        "From 1 for Sunday to 7; in the `'ISO'` calendar, from Monday.",
        "6",
        |day| (day.weekday() + 1),
        ((day.weekday() + 6) % 7 + 1)
    )
    .aliases(&["DAYOFWEEK", "DAYNUMBER_OF_WEEK"]),
    number!("TD_DAY_OF_MONTH", "From 1 to 31.", "17", |day| day.date().day)
        .aliases(&["DAYNUMBER_OF_MONTH"]),
    number!("TD_DAY_OF_YEAR", "From 1 to 366.", "138", |day| day.day_of_year())
        .aliases(&["DAYNUMBER_OF_YEAR"]),
    number!("TD_DAY_OF_CALENDAR", "1 on 1900-01-01.", "45428", |day| (day.days() - FIRST_DAY + 1))
        .aliases(&["DAYNUMBER_OF_CALENDAR"]),
    number!(
        "TD_WEEKDAY_OF_MONTH",
        "Which occurrence of its weekday in the month.",
        "3",
        |day| ((day.date().day + 6) / 7)
    )
    .aliases(&["DAYOCCURRENCE_OF_MONTH"]),
    number!("TD_WEEK_OF_MONTH", "A partial first week is 0.", "2", |day| week(
        day,
        day.date().day.into()
    ))
    .aliases(&["WEEKNUMBER_OF_MONTH"]),
    number!(
        "TD_WEEK_OF_YEAR",
        "A partial first week is 0; in the `'ISO'` calendar, week 1 has the first Thursday.",
        "19",
        |day| week(day, day.day_of_year()),
        ((day.iso_thursday().day_of_year() + 6) / 7)
    )
    .aliases(&["WEEKNUMBER_OF_YEAR"]),
    number!("TD_WEEK_OF_CALENDAR", "The partial first week of 1900 is 0.", "6489", |day| week(
        day,
        day.days() - FIRST_DAY + 1
    ))
    .aliases(&["WEEKNUMBER_OF_CALENDAR"]),
    number!("TD_MONTH_OF_QUARTER", "From 1 to 3.", "2", |day| ((day.date().month - 1) % 3 + 1))
        .aliases(&["MONTHNUMBER_OF_QUARTER"]),
    number!("TD_MONTH_OF_YEAR", "From 1 to 12.", "5", |day| day.date().month)
        .aliases(&["MONTHNUMBER_OF_YEAR"]),
    number!("TD_MONTH_OF_CALENDAR", "1 in January 1900.", "1493", |day| ((day.date().year - 1900)
        * 12
        + day.date().month))
    .aliases(&["MONTHNUMBER_OF_CALENDAR"]),
    number!("TD_QUARTER_OF_YEAR", "From 1 to 4.", "2", |day| quarter(day))
        .aliases(&["QUARTERNUMBER_OF_YEAR", "QUARTER"]),
    number!("TD_QUARTER_OF_CALENDAR", "1 at the start of 1900.", "498", |day| ((day.date().year
        - 1900)
        * 4
        + quarter(day)))
    .aliases(&["QUARTERNUMBER_OF_CALENDAR"]),
    number!(
        "TD_YEAR_OF_CALENDAR",
        "The year; in the `'ISO'` calendar, that of the week's Thursday.",
        "2024",
        |day| day.date().year,
        day.iso_thursday().date().year
    )
    .aliases(&["YEARNUMBER_OF_CALENDAR"]),
    date!(
        "TD_WEEK_BEGIN",
        "The week's Sunday; in the `'ISO'` calendar, its Monday.",
        "2024-05-12",
        |day| latest(day, 0),
        latest(day, 1)
    ),
    date!(
        "TD_WEEK_END",
        "The week's Saturday; in the `'ISO'` calendar, its Sunday.",
        "2024-05-18",
        |day| latest(day, 0) + 6,
        latest(day, 1) + 6
    ),
    date!("TD_MONTH_BEGIN", "The month's first day.", "2024-05-01", |day| first_day(
        day,
        day.date().month
    )),
    date!("TD_MONTH_END", "The month's last day.", "2024-05-31", |day| last_day(
        day,
        day.date().month
    )),
    date!("TD_QUARTER_BEGIN", "The quarter's first day.", "2024-04-01", |day| first_day(
        day,
        quarter(day) * 3 - 2
    )),
    date!("TD_QUARTER_END", "The quarter's last day.", "2024-06-30", |day| last_day(
        day,
        quarter(day) * 3
    )),
    date!("TD_YEAR_BEGIN", "The year's first day.", "2024-01-01", |day| first_day(day, 1)),
    date!("TD_YEAR_END", "The year's last day.", "2024-12-31", |day| last_day(day, 12)),
    date!("TD_SUNDAY", "The Sunday on or before the date.", "2024-05-12", |day| latest(day, 0)),
    date!("TD_MONDAY", "The Monday on or before the date.", "2024-05-13", |day| latest(day, 1)),
    date!("TD_TUESDAY", "The Tuesday on or before the date.", "2024-05-14", |day| latest(day, 2)),
    date!("TD_WEDNESDAY", "The Wednesday on or before the date.", "2024-05-15", |day| latest(
        day, 3
    )),
    date!("TD_THURSDAY", "The Thursday on or before the date.", "2024-05-16", |day| latest(day, 4)),
    date!("TD_FRIDAY", "The Friday on or before the date.", "2024-05-17", |day| latest(day, 5)),
    date!("TD_SATURDAY", "The Saturday on or before the date.", "2024-05-11", |day| latest(day, 6)),
];

/// The week of the day that has that number in its month, year or calendar.
fn week(day: Moment, day_number: i64) -> i64 {
    (day_number - day.weekday() + 6).div_euclid(7)
}

fn quarter(day: Moment) -> i32 {
    (day.date().month + 2) / 3
}

/// The latest such weekday, counting Sunday as 0, on or before the day.
fn latest(day: Moment, weekday: i64) -> i64 {
    day.days() - (day.weekday() - weekday).rem_euclid(7)
}

fn first_day(day: Moment, month: i32) -> i64 {
    CivilDate { month, day: 1, ..day.date() }.days()
}

fn last_day(day: Moment, month: i32) -> i64 {
    first_day(day, month) + i64::from(CivilDate { month, ..day.date() }.days_in_month()) - 1
}

fn is_iso(row: &Row) -> bool {
    row.text_or(1, "").trim().eq_ignore_ascii_case("ISO")
}

fn check_calendar(row: &Row, function: &str) -> Result<()> {
    match row.text_or(1, "Teradata").trim() {
        name if name.eq_ignore_ascii_case("Teradata") => Ok(()),
        name => Err(Error::unsupported(format_args!("{function} in the calendar '{name}'"))),
    }
}
