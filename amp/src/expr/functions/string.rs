//! String functions. Positions and lengths count characters, from 1.

use md5::{Digest, Md5};

use super::definition::{ScalarFunction, function};
use super::occurrence::nth_place;
use super::signature::{INTEGER, Param, Returns, text_like};
use crate::expr::convert::{is_latin, latin_code};
use crate::expr::kernel::{Call, Row, bad_argument};
use crate::key::{fold_char, fold_into};
use crate::{CaseRule, Charset, Code, Column, DataType, Error, EvalContext, Expr, Result, Value};

const TEXT: &[Param] = &[Param::Text];
const TEXT_THEN_INTS: &[Param] = &[Param::Text, Param::Int];
const TWO_TEXTS_THEN_INTS: &[Param] = &[Param::Text, Param::Text, Param::Int];

/// EDITDISTANCE fills a table of one cell for each pair of characters.
const MAX_EDIT_CELLS: usize = 1 << 24;

pub static FUNCTIONS: &[ScalarFunction] = &[
    function(
        "CONCAT",
        "text, ...",
        "Joins strings or bytes, as `||` does. A number is right-aligned in its format.",
    )
    .example("CONCAT('hash', 'ed')", "hashed")
    .typed(&[Param::TextOrBytes], Returns::Rule(concat_type))
    .by_batch(concat),
    function(
        "CONCAT_WS",
        "separator, text, ...",
        "Joins the strings that are not NULL, with a separator between them.",
    )
    .example("CONCAT_WS('-', 'a', NULL, 'b')", "a-b")
    .typed(TEXT, Returns::LongText)
    .sees_nulls()
    .by_row(|row| {
        let present: Vec<_> =
            (1..row.arity()).filter(|&arg| !row.is_null(arg)).map(|arg| row.text(arg)).collect();
        Ok((!row.is_null(0)).then(|| present.join(row.text(0))).into())
    }),
    function(
        "SUBSTR",
        "text, start [, length]",
        "Part of a string or of bytes. Also `SUBSTRING(text FROM start FOR length)`.",
    )
    .aliases(&["SUBSTRING"])
    .example("SUBSTR('parallel', 3, 4)", "rall")
    .typed(&[Param::TextOrBytes, Param::Int], Returns::Rule(substring_type))
    .by_batch(substring),
    function("LEFT", "text, length", "The first characters.")
        .aliases(&["TD_LEFT"])
        .example("LEFT('spool', 2)", "sp")
        .typed(TEXT_THEN_INTS, Returns::First)
        .by_row(|row| Ok(characters(row.text(0), 0, count(row.int(1))).into())),
    function("RIGHT", "text, length", "The last characters.")
        .aliases(&["TD_RIGHT"])
        .example("RIGHT('spool', 2)", "ol")
        .typed(TEXT_THEN_INTS, Returns::First)
        .by_row(|row| {
            let skipped = row.text(0).chars().count().saturating_sub(count(row.int(1)));
            Ok(characters(row.text(0), skipped, usize::MAX).into())
        }),
    function("TRIM", "text [, characters]", "Drops blanks, or those characters, from both ends.")
        .aliases(&["BTRIM"])
        .example("TRIM(1.12)", "1.12")
        .typed(TEXT, Returns::First)
        .never_fails()
        .by_batch(|call, _| call.each_slice(|row| Ok(row.text(0).trim_matches(trimmed(row))))),
    function("LTRIM", "text [, characters]", "Drops blanks, or those characters, from the start.")
        .example("LTRIM('0070', '0')", "70")
        .typed(TEXT, Returns::First)
        .never_fails()
        .by_batch(|call, _| {
            call.each_slice(|row| Ok(row.text(0).trim_start_matches(trimmed(row))))
        }),
    function("RTRIM", "text [, characters]", "Drops blanks, or those characters, from the end.")
        .example("RTRIM('0070', '0')", "007")
        .typed(TEXT, Returns::First)
        .never_fails()
        .by_batch(|call, _| call.each_slice(|row| Ok(row.text(0).trim_end_matches(trimmed(row))))),
    function("UPPER", "text", "In upper case.")
        .aliases(&["UCASE"])
        .example("UPPER('Amp')", "AMP")
        .typed(TEXT, Returns::First)
        .never_fails()
        .by_batch(|call, _| {
            call.each_text(|row, text| match row.text(0) {
                ascii if ascii.is_ascii() => _ = fold_into(ascii, text),
                other => text.extend(other.chars().map(|c| upper(c, row.ty(0)))),
            })
        }),
    function("LOWER", "text", "In lower case.")
        .aliases(&["LCASE"])
        .example("LOWER('Amp')", "amp")
        .typed(TEXT, Returns::First)
        .never_fails()
        .by_batch(|call, _| {
            call.each_text(|row, text| text.extend(row.text(0).chars().map(lower)))
        }),
    function("INITCAP", "text", "Each word with a capital, and the rest in lower case.")
        .example("INITCAP('primary INDEX')", "Primary Index")
        .typed(TEXT, Returns::First)
        .by_row(|row| {
            let before = std::iter::once(' ').chain(row.text(0).chars());
            let recase = |(before, c): (char, char)| {
                if before.is_alphanumeric() { lower(c) } else { upper(c, row.ty(0)) }
            };
            Ok(before.zip(row.text(0).chars()).map(recase).collect::<String>().into())
        }),
    function("CHARACTER_LENGTH", "text", "The number of characters, a CHAR's pad included.")
        .aliases(&[
            "CHAR_LENGTH",
            "CHARACTERS",
            "CHARS",
            "CHARACTER",
            "CHAR",
            "MCHARACTERS",
            "LENGTH",
        ])
        .example("CHARACTER_LENGTH('café')", "4")
        .typed(TEXT, INTEGER)
        .never_fails()
        .by_batch(|call, _| call.each_int(|row| Ok(row.text(0).chars().count() as i128))),
    function("OCTET_LENGTH", "text", "The number of bytes: for UNICODE text, in UTF-8.")
        .example("OCTET_LENGTH('café')", "5")
        .typed(&[Param::TextOrBytes], INTEGER)
        .by_row(|row| {
            let length = match row.ty(0).text().map(|text| text.charset) {
                Some(Charset::Latin) => row.text(0).chars().count(),
                Some(Charset::Unicode) => row.text(0).len(),
                None => row.bytes(0).len(),
            };
            Ok((length as i64).into())
        }),
    function(
        "INDEX",
        "text, sought",
        "Where a string first occurs, or 0. It ignores case as `=` does.",
    )
    .aliases(&["STRPOS"])
    .example("INDEX('row hash', 'hash')", "5")
    .typed(TEXT, INTEGER)
    .never_fails()
    .by_row(index),
    function("POSITION", "sought, text", "INDEX, written `POSITION(sought IN text)`.")
        .aliases(&["LOCATE"])
        .example("POSITION('hash' IN 'row hash')", "5")
        .rewrites(|args| Expr::call("INDEX", args.into_iter().rev().collect())),
    function(
        "INSTR",
        "text, sought [, start, occurrence]",
        "Where a string occurs, in exact case, or 0. A negative start searches backwards.",
    )
    .example("INSTR('a.b.c', '.', -1)", "4")
    .typed(TWO_TEXTS_THEN_INTS, INTEGER)
    .by_row(instr),
    function(
        "OREPLACE",
        "text, sought [, replacement]",
        "Replaces or removes every occurrence, in exact case.",
    )
    .aliases(&["REPLACE"])
    .example("OREPLACE('a-b-c', '-', '+')", "a+b+c")
    .typed(TEXT, Returns::LongText)
    .sees_nulls()
    .by_row(replace),
    function(
        "OTRANSLATE",
        "text, from, to",
        "Replaces each character of `from` by its match in `to`, or removes it.",
    )
    .example("OTRANSLATE('1-800', '0-', 'o')", "18oo")
    .typed(TEXT, Returns::Rule(|args| Ok(text_like(args, |_| args[0].ty.format_width()))))
    .sees_nulls()
    .by_row(|row| {
        let swap = |c: char| match row.text(1).chars().position(|from| from == c) {
            Some(at) => row.text(2).chars().nth(at),
            None => Some(c),
        };
        Ok((!row.is_null(0))
            .then(|| row.text(0).chars().filter_map(swap).collect::<String>())
            .into())
    }),
    function(
        "STRTOK",
        "text [, delimiters, n]",
        "The nth token between any of the delimiters, or NULL.",
    )
    .example("STRTOK('a,,b;c', ',;', 2)", "b")
    .typed(TWO_TEXTS_THEN_INTS, Returns::First)
    .by_row(|row| {
        let (text, rule) = (row.text(0), ["STRTOK", row.text_or(1, " "), ""]);
        let places = text.split(trimmed(row)).filter(|token| !token.is_empty()).map(|token| {
            let start = token.as_ptr().addr() - text.as_ptr().addr();
            start..start + token.len()
        });
        Ok(nth_place(text, rule, row.ordinal_or(2, 1)?, places).map(|at| &text[at]).into())
    }),
    function(
        "NVP",
        "text, name [, between_pairs, within_pair, occurrence]",
        "The value of a name among pairs, or NULL. The delimiters, `&` and `=` by default, are \
        lists parted by blanks.",
    )
    .example("NVP('a=1&b=2', 'b')", "2")
    .typed(&[Param::Text, Param::Text, Param::Text, Param::Text, Param::Int], Returns::First)
    .by_row(named_value),
    function(
        "GETQUERYBANDVALUE",
        "band, scope, name",
        "A value in a logged query band: the transaction's (scope 1), the session's (2) or the \
         first of either (0). Empty if there is none.",
    )
    .example("GETQUERYBANDVALUE('=S> job=load;', 0, 'JOB')", "load")
    .typed(&[Param::Text, Param::Int, Param::Text], Returns::First)
    .by_row(band_value),
    function("MD5", "text", "The MD5 digest of the text in UTF-8, in hexadecimal.")
        .example("MD5('abc')", "900150983cd24fb0d6963f7d28e17f72")
        .typed(TEXT, Returns::Rule(|args| Ok(text_like(args, |_| 32))))
        .never_fails()
        .by_row(|row| Ok(format!("{:x}", Md5::digest(row.text(0))).into())),
    function(
        "SPLIT_PART",
        "text, delimiter, n",
        "The nth field between delimiters, which may be empty.",
    )
    .example("SPLIT_PART('a,,b', ',', 3)", "b")
    .typed(TWO_TEXTS_THEN_INTS, Returns::First)
    .by_row(|row| {
        let fields = if row.text(1).is_empty() { 1 } else { usize::MAX };
        let field = row.text(0).splitn(fields, row.text(1)).nth(row.ordinal_or(2, 1)? - 1);
        Ok(field.unwrap_or("").into())
    }),
    function("LPAD", "text, length [, fill]", "Pads on the left, or cuts, to a length.")
        .example("LPAD('7', 3, '0')", "007")
        .typed(&[Param::Text, Param::Int, Param::Text], Returns::Rule(pad_type))
        .by_row(|row| pad(row).map(|(text, fill)| (fill + text).into())),
    function("RPAD", "text, length [, fill]", "Pads on the right, or cuts, to a length.")
        .example("RPAD('ab', 5, 'xy')", "abxyx")
        .typed(&[Param::Text, Param::Int, Param::Text], Returns::Rule(pad_type))
        .by_row(|row| pad(row).map(|(text, fill)| [text, &fill].concat().into())),
    function("REPEAT", "text, times", "A string, that many times over.")
        .example("REPEAT('ab', 2)", "abab")
        .typed(TEXT_THEN_INTS, Returns::LongText)
        .by_row(|row| {
            row.call.check_length(row.text(0).chars().count().saturating_mul(count(row.int(1))))?;
            Ok(row.text(0).repeat(count(row.int(1))).into())
        }),
    function("REVERSE", "text", "The characters in reverse order.")
        .example("REVERSE('spool')", "loops")
        .typed(TEXT, Returns::First)
        .by_row(|row| Ok(row.text(0).chars().rev().collect::<String>().into())),
    function("ASCII", "text", "The code of the first character.")
        .example("ASCII('A')", "65")
        .typed(TEXT, INTEGER)
        .by_row(|row| Ok(row.text(0).chars().next().map(u32::from).into())),
    function("CHR", "code", "The LATIN character of a code, modulo 256.")
        .example("CHR(65)", "A")
        .typed(&[Param::Int], Returns::Type(DataType::varchar(1)))
        .by_row(|row| match row.int(0) {
            ..0 => Err(bad_argument("a character code cannot be negative")),
            code => Ok(char::from(code as u8).to_string().into()),
        }),
    function(
        "CHAR2HEXINT",
        "text",
        "The characters' codes in hexadecimal: two digits for LATIN, four for UNICODE.",
    )
    .example("CHAR2HEXINT('A')", "0041")
    .typed(TEXT, Returns::LongText)
    .by_row(|row| {
        let text = row.text(0);
        let digits: String = match row.ty(0).charset() {
            Some(Charset::Unicode) => {
                text.encode_utf16().map(|unit| format!("{unit:04X}")).collect()
            }
            _ => {
                text.chars().map(|c| format!("{:02X}", latin_code(c).unwrap_or(c.into()))).collect()
            }
        };
        Ok(digits.into())
    }),
    function("SOUNDEX", "text", "The four-character code of how an English name sounds.")
        .example("SOUNDEX('Ashcraft')", "A261")
        .typed(TEXT, Returns::Type(DataType::varchar(4)))
        .by_row(|row| Ok(soundex(row.text(0)).into())),
    function(
        "EDITDISTANCE",
        "a, b",
        "The fewest insertions, deletions, changes and swaps that turn one string into another.",
    )
    .example("EDITDISTANCE('kitten', 'sitting')", "3")
    .typed(TEXT, INTEGER)
    .by_row(edit_distance),
];

impl<C: Clone> Expr<C> {
    /// `left || right`.
    pub fn concat(left: Self, right: Self) -> Result<Self> {
        Expr::call("CONCAT", vec![left, right])
    }
}

fn named_value(row: &Row) -> Result<Value> {
    let mut pairs = vec![row.text(0)];
    for delimiter in row.text_or(2, "&").split_whitespace() {
        pairs = pairs.into_iter().flat_map(|part| part.split(delimiter)).collect();
    }
    let mut values = pairs.into_iter().filter_map(|pair| {
        let rest = pair.strip_prefix(row.text(1))?;
        row.text_or(3, "=").split_whitespace().find_map(|delimiter| rest.strip_prefix(delimiter))
    });
    Ok(values.nth(row.ordinal_or(4, 1)? - 1).into())
}

fn band_value(row: &Row) -> Result<Value> {
    let (transaction, session) = row.text(0).split_once("=S>").unwrap_or((row.text(0), ""));
    let transaction = transaction.trim_start_matches("=T>");
    let bands = match row.int(1) {
        0 => [transaction, session],
        1 => [transaction, ""],
        2 => [session, ""],
        _ => return Err(bad_argument("a query band's scope is 0, 1 or 2")),
    };
    let mut pairs =
        bands.into_iter().flat_map(|band| band.split(';')).filter_map(|pair| pair.split_once('='));
    let found = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(row.text(2).trim()));
    Ok(found.map_or("", |(_, value)| value.trim()).into())
}

/// A count, where a negative one means none.
fn count(number: i64) -> usize {
    number.try_into().unwrap_or(0)
}

/// Up to `length` characters, after the first `skipped`.
#[inline]
pub fn characters(text: &str, skipped: usize, length: usize) -> &str {
    let end = skipped.saturating_add(length).min(text.len());
    if text.as_bytes()[..end].is_ascii() {
        return &text[skipped.min(end)..end];
    }
    let offset =
        |text: &str, index: usize| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
    let rest = &text[offset(text, skipped)..];
    &rest[..offset(rest, length)]
}

/// LATIN has a µ, but not its capital.
fn upper(character: char, ty: DataType) -> char {
    let capital = fold_char(character);
    if ty.charset() == Some(Charset::Latin) && !is_latin(capital) { character } else { capital }
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// Tests for the characters of the second argument, or else for a blank.
fn trimmed<'a>(row: &Row<'a>) -> impl Fn(char) -> bool + 'a {
    let set = row.text_or(1, " ");
    move |character| set.chars().any(|member| member == character)
}

fn concat_type(args: &[Expr]) -> Result<DataType> {
    let width = args.iter().fold(0_u32, |total, arg| total.saturating_add(arg.ty.format_width()));
    let is_null = |arg: &Expr| arg.as_constant().is_some_and(Value::is_null);
    match args.iter().any(|arg| arg.ty.is_bytes()) {
        false => Ok(text_like(args, |_| width)),
        true if args.iter().all(|arg| arg.ty.is_bytes() || is_null(arg)) => {
            Ok(DataType::VarByte(width / 2))
        }
        true => Err(Code::ByteConversion.into()),
    }
}

fn concat(call: &Call, _: &mut EvalContext) -> Result<Column> {
    let args = || 0..call.args.len();
    if call.ty.is_bytes() {
        return call.each_row(true, |row| {
            Ok(args().flat_map(|arg| row.bytes(arg)).copied().collect::<Vec<_>>().into())
        });
    }
    call.each_text(|row, text| text.extend(args().map(|arg| row.text(arg))))
}

/// The value of a constant length argument.
fn constant_length(arg: Option<&Expr>) -> Option<u32> {
    arg?.as_constant()?.as_int()?.try_into().ok()
}

fn substring_type(args: &[Expr]) -> Result<DataType> {
    let at_most = |longest: u32| longest.min(constant_length(args.get(2)).unwrap_or(longest));
    Ok(match args[0].ty {
        DataType::Byte(length) | DataType::VarByte(length) | DataType::Blob(length) => {
            DataType::VarByte(at_most(length))
        }
        _ => text_like(args, at_most),
    })
}

fn substring(call: &Call, _: &mut EvalContext) -> Result<Column> {
    // A start before the string uses up some of the length.
    let span = |row: &Row| {
        let (skipped, length) = (row.int(1).saturating_sub(1), row.int_or(2, i64::MAX));
        if length < 0 {
            return Err(Error::from(Code::BadSubstring));
        }
        Ok((count(skipped), count(length.saturating_add(skipped.min(0)))))
    };
    if call.ty.is_bytes() {
        return call.each_row(true, |row| {
            let (skipped, length) = span(row)?;
            Ok(row.bytes(0).iter().skip(skipped).take(length).copied().collect::<Vec<_>>().into())
        });
    }
    call.each_slice(|row| {
        span(row).map(|(skipped, length)| characters(row.text(0), skipped, length))
    })
}

fn index(row: &Row) -> Result<Value> {
    let position = |text: &str, sought: &str| {
        text.find(sought).map_or(0, |at| text[..at].chars().count() as i64 + 1)
    };
    Ok(Value::from(match row.call.case_rule() {
        CaseRule::Specific => position(row.text(0), row.text(1)),
        CaseRule::NotSpecific => position(
            fold_into(row.text(0), &mut String::new()),
            fold_into(row.text(1), &mut String::new()),
        ),
    }))
}

fn instr(row: &Row) -> Result<Value> {
    let (text, sought, start) = (row.text(0), row.text(1), row.int_or(2, 1));
    let starts =
        (1..).zip(text.char_indices()).filter(|(_, (at, _))| text[*at..].starts_with(sought));
    let mut positions: Vec<i64> = starts.map(|(position, _)| position).collect();
    if start < 0 {
        let last = text.chars().count() as i64 + 1 + start;
        positions.retain(|&position| position <= last);
        positions.reverse();
    } else {
        positions.retain(|&position| start > 0 && position >= start);
    }
    Ok(positions.get(row.ordinal_or(3, 1)? - 1).copied().unwrap_or(0).into())
}

fn replace(row: &Row) -> Result<Value> {
    let (text, sought, replacement) = (row.text(0), row.text(1), row.text_or(2, ""));
    if row.is_null(0) || sought.is_empty() {
        return Ok(row.value(0));
    }
    row.call
        .check_length(text.matches(sought).count().saturating_mul(replacement.chars().count()))?;
    Ok(text.replace(sought, replacement).into())
}

fn pad_type(args: &[Expr]) -> Result<DataType> {
    let longest = Returns::LongText.type_for(args)?.format_width();
    Ok(text_like(args, |_| longest.min(constant_length(args.get(1)).unwrap_or(longest))))
}

/// The text cut to the length, and the fill that brings it up to that length.
fn pad<'a>(row: &Row<'a>) -> Result<(&'a str, String)> {
    let length = count(row.int(1));
    row.call.check_length(length)?;
    let text = characters(row.text(0), 0, length);
    let (fill, missing) = (row.text_or(2, " "), length - text.chars().count());
    let each = fill.chars().count().max(1);
    Ok((text, fill.repeat(missing / each) + characters(fill, 0, missing % each)))
}

fn soundex(name: &str) -> String {
    // For A to Z. A vowel (0) separates equal codes; H and W (-) do not.
    const CODES: &[u8; 26] = b"0123012-02245501262301-202";
    let mut letters =
        name.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_uppercase());
    let Some(first) = letters.next() else { return "0000".into() };
    let code_of = |letter: u8| char::from(CODES[usize::from(letter - b'A')]);
    let mut codes: Vec<char> =
        [code_of(first)].into_iter().chain(letters.map(code_of).filter(|&c| c != '-')).collect();
    codes.dedup();
    let sounded = codes.into_iter().skip(1).filter(|&code| code != '0');
    std::iter::once(char::from(first)).chain(sounded).chain(['0'; 3]).take(4).collect()
}

fn edit_distance(row: &Row) -> Result<Value> {
    let (a, b): (Vec<char>, Vec<char>) =
        (row.text(0).chars().collect(), row.text(1).chars().collect());
    if a.len().saturating_mul(b.len()) > MAX_EDIT_CELLS {
        return Err(Error::new(
            Code::LimitExceeded,
            "EDITDISTANCE's strings are too long to compare.",
        ));
    }
    let (mut older, mut previous): (Vec<usize>, Vec<usize>) = (Vec::new(), (0..=b.len()).collect());
    for i in 0..a.len() {
        let mut current = vec![i + 1];
        for j in 0..b.len() {
            let mut cost = (previous[j] + usize::from(a[i] != b[j]))
                .min(previous[j + 1] + 1)
                .min(current[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                cost = cost.min(older[j - 1] + 1);
            }
            current.push(cost);
        }
        older = std::mem::replace(&mut previous, current);
    }
    Ok((previous[b.len()] as i64).into())
}
