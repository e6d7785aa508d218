//! `.LOAD` and `.UNLOAD`: a table from a file, and to one.

use encoding_rs::Encoding;
use parser::ast::Ident;

use super::{Call, DotCommand, Shell};
use crate::error::{Code, Error, Result};
use crate::frontend::script::status::RequestStatus;
use crate::io::{self, DateOrder, Format, Load, Marks, Options, PrimaryIndex, TableFile};
use crate::render::output::text::counted;

pub const LOAD: DotCommand = DotCommand {
    name: "LOAD",
    usage: "table FROM 'file' [options]",
    help: "Fills a table from a CSV, TSV, JSON, Parquet or .xlsx file, which may be compressed or \
           a pipe. A missing table is created, with \
           types that hold the values. \
           The options are [UNIQUE] PRIMARY INDEX (columns), NO PRIMARY INDEX, REJECTS n [INTO \
           table], IGNORE (columns), \
           FORMAT name, SEPARATOR 'c', ENCODING 'name', SKIP n, [NO] HEADER, NO QUOTES, NULL \
           'text', DATES DMY|MDY|YMD, DECIMAL ',', ROUND, SHEET 'name' and EXACT.",
    example: ".UNLOAD part TO 'part.csv'\n.LOAD part_copy FROM 'part.csv' REJECTS 10",
    run: Some(load),
};

pub const UNLOAD: DotCommand = DotCommand {
    name: "UNLOAD",
    usage: "table TO 'file' [FORMAT CSV|TSV|SPREADSHEET|JSON|PARQUET|XLSX] [EXACT]",
    help: "Writes a table or view to a file that .LOAD reads. The file's ending gives the format, \
           unless it is named. \
           An ending of .gz or .zst compresses. EXACT leaves text that a spreadsheet would run as \
           it is. For a query, use .EXPORT.",
    example: ".UNLOAD part TO 'part.parquet'",
    run: Some(unload),
};

const FORMATS: &str = "CSV, TSV, SPREADSHEET, JSON, PARQUET or XLSX";
/// The most that the setting takes, which is 1,024 TiB.
const NO_MEMORY_LIMIT: &str = "/*+ Set(memory_limit_bytes 1125899906842624) */ ";

fn load(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let load = read_load(shell, call);
    // A load that is wrongly written is reported as a request too, as SQL with a syntax error is.
    let outcome = shell.session.perform(call.place.text, |dispatcher| io::load(dispatcher, &load?));
    shell.report(call.place, outcome);
    Ok(())
}

fn read_load(shell: &Shell, call: &mut Call) -> Result<Load> {
    let table = call.object_name()?;
    call.expect("FROM")?;
    let path = shell.find_file(&call.word("a file")?.text).display().to_string();
    let mut options = Options {
        encoding: Some(shell.encoding),
        exact: shell.printer.options.exact_csv,
        ..Options::default()
    };
    while !call.is_at_end() {
        if !call.eat(",") {
            read_option(call, &mut options)?;
        }
    }
    Ok(Load { table, path, data: None, options })
}

fn read_option(call: &mut Call, options: &mut Options) -> Result<()> {
    if call.eat("FORMAT") {
        options.format = Some(call.value(FORMATS, Format::named)?);
    } else if call.eat("UNIQUE PRIMARY INDEX") {
        options.primary_index = Some(PrimaryIndex { unique: true, columns: call.columns()? });
    } else if call.eat("PRIMARY INDEX") {
        options.primary_index = Some(PrimaryIndex { unique: false, columns: call.columns()? });
    } else if call.eat("NO PRIMARY INDEX") {
        options.primary_index = Some(PrimaryIndex { unique: false, columns: Vec::new() });
    } else if call.eat("REJECTS") {
        options.rejects = call.value("a number of rows", |text| text.parse().ok())?;
        options.error_table = call.eat("INTO").then(|| call.object_name()).transpose()?;
    } else if call.eat("IGNORE") {
        options.ignored.extend(call.columns()?.into_iter().map(|Ident { text, .. }| text));
    } else if call.eat("SEPARATOR") || call.eat("DELIMITER") {
        options.separator = Some(call.value("one ASCII character, or TAB", separator)?);
    } else if call.eat("ENCODING") {
        let named = |text: &str| Encoding::for_label_no_replacement(text.as_bytes());
        options.encoding = Some(call.value("an encoding, such as 'windows-1252'", named)?);
    } else if call.eat("SKIP") {
        options.skip = Some(call.value("a number of lines", |text| text.parse().ok())?);
    } else if call.eat("HEADER") {
        options.header = Some(true);
    } else if call.eat("NO HEADER") {
        options.header = Some(false);
    } else if call.eat("NO QUOTES") {
        options.no_quotes = true;
    } else if call.eat("NULL") {
        options.null =
            Some(call.value("the text that stands for NULL", |text| Some(text.to_owned()))?);
    } else if call.eat("ROUND") {
        options.rounds = true;
    } else if call.eat("EXACT") {
        options.exact = true;
    } else if call.eat("SHEET") {
        options.sheet = Some(call.value("the name of a sheet", |text| Some(text.to_owned()))?);
    } else if call.eat("DATES") {
        options.dates = Some(call.value("DMY, MDY or YMD", DateOrder::named)?);
    } else if call.eat("DECIMAL") {
        options.marks = Some(call.value("'.' or ','", Marks::named)?);
    } else {
        let format = call.value("an option", Format::named);
        options.format =
            Some(format.map_err(|error| error.with_hint(".HELP .LOAD lists the options."))?);
    }
    Ok(())
}

pub fn separator(text: &str) -> Option<u8> {
    match text.as_bytes() {
        _ if text.eq_ignore_ascii_case("TAB") || text == "\\t" => Some(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Some(byte),
        _ => None,
    }
}

fn unload(shell: &mut Shell, call: &mut Call) -> Result<()> {
    if call.eat("(") {
        return Err(
            Error::unsupported(".UNLOAD of a query").with_hint("Use .EXPORT CSV FILE = path.")
        );
    }
    let name = call.object_name()?;
    call.expect("TO")?;
    let path = &call.word("a file")?.text;
    let mut exact = call.eat("EXACT");
    let format = match call.eat("FORMAT") || !call.is_at_end() {
        true => call.value(FORMATS, Format::named)?,
        false => Format::of_path(path).unwrap_or(Format::Csv),
    };
    exact |= call.eat("EXACT") || shell.printer.options.exact_csv;
    call.end()?;
    let mut file = TableFile::create(path, format, exact)?;
    // A table's rows are not copied on their way out, so no size of them is a runaway request.
    let is_table = shell.session.catalog().table_named(&name).is_ok();
    let hint = if is_table { NO_MEMORY_LIMIT } else { "" };
    let outcome = shell.session.execute(&format!("{hint}SELECT * FROM {}", io::quoted_name(&name)));
    let outcome = outcome.into_result().map_err(|error| {
        let hint = "A view's rows are held in memory while they are written. SET \
            memory_limit_bytes allows more.";
        if error.is(Code::OutOfMemory) && !is_table { error.with_hint(hint) } else { error }
            .unplaced()
            .at(name.span())
    })?;
    outcome.responses().iter().try_for_each(|response| file.write(response, u64::MAX))?;
    file.finish()?.iter().for_each(|notice| shell.printer.notice(notice));
    shell.status.last = RequestStatus::done(outcome.activity_count());
    shell.printer.banner(&format!("Wrote {} to {path}.", counted(outcome.activity_count(), "row")));
    Ok(())
}
