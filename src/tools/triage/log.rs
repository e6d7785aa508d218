//! Reads an export of DBC.QryLogV, alone or joined to DBC.QryLogSQLV, as runs of requests.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ahash::AHashMap;
use amp::Column;
use encoding_rs::Encoding;
use parser::Span;
use parser::ast::{Ident, ObjectName};

use super::fold::{Figures, Folder, Group};
use crate::engine::outcome::Notice;
use crate::engine::session::{Config, System};
use crate::error::{Code, Error, Result};
use crate::io::{Format, Load, Marks, Options, RowSink, STANDARD_INPUT, scan};
use crate::render::output::text::counted;

const TEXT: &str = "TEXT";
const COUNT: &str = "BIGINT";
const SECONDS: &str = "FLOAT";

/// In the order in which [`Fields::of`] takes them. Those that hold a request's text come first,
/// the fullest first.
const COLUMNS: [(&str, &str); 20] = [
    ("SqlTextInfo", TEXT),
    ("QueryText", TEXT),
    ("SqlText", TEXT),
    ("SQL", TEXT),
    ("ProcID", TEXT),
    ("QueryID", TEXT),
    ("SqlRowNo", COUNT),
    ("DefaultDatabase", TEXT),
    ("AMPCPUTime", SECONDS),
    ("AMPCPUTimeNorm", SECONDS),
    ("MaxAMPCPUTime", SECONDS),
    ("MaxAMPCPUTimeNorm", SECONDS),
    ("ParserCPUTime", SECONDS),
    ("TotalIOCount", COUNT),
    ("MaxAmpIO", COUNT),
    ("SpoolUsage", COUNT),
    ("NumOfActiveAMPs", COUNT),
    ("NumResultRows", COUNT),
    ("EstResultRows", SECONDS),
    ("ErrorCode", COUNT),
];
const TEXT_COLUMNS: usize = 4;
const WHAT_TO_EXPORT: &str = "Export DBC.QryLogV with its header: QueryText or SqlTextInfo, and \
    any of AMPCPUTime, MaxAMPCPUTime, TotalIOCount, SpoolUsage and the rest.";

pub struct LogFile<'a> {
    /// `-` is standard input.
    pub path: &'a Path,
    pub encoding: &'static Encoding,
    pub marks: Option<Marks>,
    pub sheet: Option<String>,
    /// By default, one for each core.
    pub threads: Option<usize>,
}

impl LogFile<'_> {
    pub(super) fn name(&self) -> String {
        if self.path == Path::new("-") {
            STANDARD_INPUT.into()
        } else {
            self.path.display().to_string()
        }
    }
}

/// Which figures the log has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Present {
    pub cpu: bool,
    pub busiest_cpu: bool,
    pub io: bool,
    pub spool: bool,
    pub amps: bool,
}

/// Whether a file is a log rather than a script: by its name, or else by a header near its start.
pub fn is_log(path: &Path) -> bool {
    const HEAD_BYTES: u64 = 64 << 10;
    const HEAD_LINES: usize = 30;
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if Format::of_path(&path.to_string_lossy()).is_some() {
        return true;
    }
    // A pipe could not be read a second time.
    if ending == "sql" || !path.is_file() {
        return false;
    }
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    let is_header = |line: &str| {
        let mut names = line.split([',', ';', '\t', '|']).map(|name| name.trim_matches(['"', ' ']));
        let is_text = |name: &str| {
            COLUMNS[..TEXT_COLUMNS].iter().any(|(known, _)| known.eq_ignore_ascii_case(name))
        };
        names.clone().all(|name| !name.contains(' ')) && names.any(is_text)
    };
    let is_request = |line: &str| line.trim_start().to_ascii_uppercase().starts_with("SEL");
    head.starts_with(b"PK\x03\x04")
        || text.lines().take(HEAD_LINES).take_while(|line| !is_request(line)).any(is_header)
}

pub fn read(file: &LogFile, notices: &mut Vec<Notice>) -> Result<(Vec<Group>, Present)> {
    let config = file.threads.into_iter().fold(Config::default().amps(1), Config::threads);
    let mut session = System::new(config)?.session();
    let columns = COLUMNS.map(|(name, ty)| format!("\"{name}\" {ty}")).join(", ");
    let create = format!("CREATE MULTISET TABLE QryLogV ({columns}) NO PRIMARY INDEX");
    session.execute(&create).into_result()?;
    let options = Options {
        encoding: Some(file.encoding),
        // Teradata's clients write it for NULL.
        null: Some("?".to_owned()),
        marks: file.marks,
        sheet: file.sheet.clone(),
        ..Options::default()
    };
    let table = ObjectName { database: None, name: Ident::new("QryLogV", Span::default()) };
    let load = Load { table, path: file.name(), data: None, options };
    let table = session.catalog().table(None, "QryLogV")?;
    let mut rows: Rows = scan(load, table, session.system.threads(), notices)
        .map_err(|error| for_triage(error, file))?;
    rows.join_pieces();
    if rows.without_text > 0 {
        let rows = counted(rows.without_text, "row");
        notices.push(Notice::Warning(format!("Passed over {rows} with no SQL text.")));
    }
    let groups = rows.folder.into_groups();
    if groups.is_empty() {
        let message = format!("{} has no row with the text of a request.", file.name());
        let cause = notices.first().map(|notice| format!("{notice} ")).unwrap_or_default();
        return Err(Error::new(Code::BadData, message).with_hint(cause + WHAT_TO_EXPORT));
    }
    Ok((groups, rows.present))
}

/// The readers' hints speak of the options of `.LOAD`.
fn for_triage(error: Error, file: &LogFile) -> Error {
    let hint = error.hint().unwrap_or_default();
    if hint.contains("HEADER") {
        let message = format!("{} has no header with the columns of a query log.", file.name());
        return Error::new(Code::BadData, message).with_hint(WHAT_TO_EXPORT);
    }
    let flags = [
        ("ENCODING", "Name the file's encoding, as in --encoding windows-1252."),
        ("DECIMAL", "Name the decimal mark: give triage --decimal point or --decimal comma."),
        ("SHEET", "Name one: give triage --sheet NAME."),
    ];
    match flags.iter().find(|(option, _)| hint.contains(option)) {
        Some((_, hint)) => error.with_hint(*hint),
        None => error,
    }
}

#[derive(Default)]
struct Rows {
    folder: Folder,
    present: Present,
    without_text: u64,
    /// Requests whose text comes in numbered pieces, which may lie anywhere in the file.
    pieced: Vec<Pieced>,
    /// The position there of the latest request with each ProcID and QueryID.
    positions: AHashMap<String, usize>,
}

struct Pieced {
    figures: Figures,
    database: Box<str>,
    /// By SqlRowNo, ascending.
    pieces: Vec<(u32, Box<str>)>,
}

/// A column that the file may lack.
#[derive(Clone, Copy)]
struct Field<'a>(Option<&'a Column>);

impl<'a> Field<'a> {
    fn text(self, row: usize) -> &'a str {
        self.0.filter(|column| !column.is_null(row)).map_or("", |column| column.text(row))
    }

    fn number(self, row: usize) -> Option<f64> {
        let value = self.0?.value(row);
        let number = value.as_int().map(|whole| whole as f64).or(value.as_float());
        number.filter(|number| *number >= 0.0)
    }
}

struct Fields<'a> {
    texts: [Field<'a>; TEXT_COLUMNS],
    ids: [Field<'a>; 2],
    piece: Field<'a>,
    database: Field<'a>,
    /// Each is in plain seconds, and then normalised.
    cpu: [Field<'a>; 2],
    busiest_cpu: [Field<'a>; 2],
    parser_cpu: Field<'a>,
    io: Field<'a>,
    busiest_io: Field<'a>,
    spool: Field<'a>,
    amps: Field<'a>,
    rows: Field<'a>,
    estimated_rows: Field<'a>,
    error: Field<'a>,
}

impl<'a> Fields<'a> {
    fn of(columns: &[Option<&'a Column>]) -> Self {
        let mut columns = columns.iter().copied();
        let mut next = || Field(columns.next().flatten());
        Self {
            texts: std::array::from_fn(|_| next()),
            ids: [next(), next()],
            piece: next(),
            database: next(),
            cpu: [next(), next()],
            busiest_cpu: [next(), next()],
            parser_cpu: next(),
            io: next(),
            busiest_io: next(),
            spool: next(),
            amps: next(),
            rows: next(),
            estimated_rows: next(),
            error: next(),
        }
    }

    /// The plain time, if the log has it.
    fn cpu(&self) -> Field<'a> {
        Field(self.cpu[0].0.or(self.cpu[1].0))
    }

    /// All AMPs' time and the busiest's, in one unit. A normalised second is many plain ones, so a
    /// mixed pair would tell nothing of skew.
    fn like_cpu_times(&self) -> Option<(Field<'a>, Field<'a>)> {
        let mut pairs = self.cpu.into_iter().zip(self.busiest_cpu);
        pairs.find(|(all, busiest)| all.0.is_some() && busiest.0.is_some())
    }

    fn figures(&self, row: usize) -> Figures {
        let cpu_seconds = self.cpu().number(row).unwrap_or(0.0);
        let busiest_cpu_seconds = self.like_cpu_times().and_then(|(all, busiest)| {
            let scale = all.number(row).filter(|all| *all > 0.0).map(|all| cpu_seconds / all);
            Some(busiest.number(row)? * scale.unwrap_or(1.0))
        });
        Figures {
            cpu_seconds,
            busiest_cpu_seconds,
            parser_seconds: self.parser_cpu.number(row).unwrap_or(0.0),
            io: self.io.number(row).unwrap_or(0.0),
            busiest_io: self.busiest_io.number(row),
            spool_bytes: self.spool.number(row).unwrap_or(0.0),
            amps: self.amps.number(row),
            rows: self.rows.number(row),
            estimated_rows: self.estimated_rows.number(row),
            error: self.error.number(row).unwrap_or(0.0) as u32,
        }
    }
}

impl RowSink for Rows {
    fn add(&mut self, columns: &[Option<&Column>], rows: usize) -> Result<()> {
        // At worst, each row is a shape of its own.
        const BYTES_PER_ROW: u64 = 1024;
        amp::host::check_room(BYTES_PER_ROW * rows as u64, format_args!("The log's requests"))?;
        let fields = Fields::of(columns);
        self.present = Present {
            cpu: fields.cpu().0.is_some(),
            busiest_cpu: fields.like_cpu_times().is_some(),
            io: fields.io.0.is_some(),
            spool: fields.spool.0.is_some(),
            amps: fields.amps.0.is_some(),
        };
        for row in 0..rows {
            let text = fields.texts.iter().map(|text| text.text(row)).find(|text| !text.is_empty());
            match (text, fields.piece.number(row)) {
                (None, _) => self.without_text += 1,
                (Some(text), Some(number)) => self.add_piece(&fields, row, number as u32, text),
                (Some(text), None) => {
                    self.folder.add(text, fields.database.text(row), &fields.figures(row));
                }
            }
        }
        Ok(())
    }
}

impl Rows {
    /// Each piece repeats its request's figures, or only the first has them. A spreadsheet keeps 15
    /// digits of a QueryID, so a piece that comes twice is taken to begin another request.
    fn add_piece(&mut self, fields: &Fields, row: usize, number: u32, text: &str) {
        let id = fields.ids.map(|id| id.text(row).trim()).join(" ");
        let place_in =
            |request: &Pieced| request.pieces.binary_search_by_key(&number, |piece| piece.0);
        let known = self.positions.get(&id).map(|at| &mut self.pieced[*at]);
        match known.and_then(|request| Some((place_in(request).err()?, request))) {
            Some((place, request)) => {
                request.pieces.insert(place, (number, text.into()));
                if place == 0 {
                    request.figures = fields.figures(row);
                }
            }
            None => {
                self.positions.insert(id, self.pieced.len());
                self.pieced.push(Pieced {
                    figures: fields.figures(row),
                    database: fields.database.text(row).into(),
                    pieces: vec![(number, text.into())],
                });
            }
        }
    }

    /// The text stops at a piece that is missing. Without the first there is none.
    fn join_pieces(&mut self) {
        for Pieced { figures, database, pieces } in std::mem::take(&mut self.pieced) {
            let first = pieces.first().map_or(1, |(number, _)| (*number).min(1));
            let whole = pieces.iter().zip(first..).take_while(|(piece, number)| piece.0 == *number);
            let text = match &pieces[..whole.count()] {
                [] => {
                    self.without_text += pieces.len() as u64;
                    continue;
                }
                [(_, only)] => Cow::Borrowed(&**only),
                several => several.iter().map(|(_, piece)| &**piece).collect(),
            };
            self.folder.add(&text, &database, &figures);
        }
    }
}
