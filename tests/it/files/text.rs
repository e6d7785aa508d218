//! Text files as people save them.

use super::{Folder, Reports, loaded, loaded_into, rows_of, with_file};

const CLEAN: &str = "id,name,day\n1,Zoë,2025-04-13\n2,Bo,2025-12-01\n";
const ROWS: [&str; 2] = ["1|Zoë|2025-04-13", "2|Bo|2025-12-01"];
const COLUMNS: &str = "id INTEGER, name VARCHAR(9), \"day\" DATE";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
}

fn each_line(change: impl Fn(&str) -> String) -> Vec<u8> {
    CLEAN.lines().map(|line| change(line) + "\n").collect::<String>().into()
}

#[test]
fn files_as_people_save_them_load_like_clean_ones() {
    let files: [(&str, Vec<u8>); 20] = [
        ("clean", CLEAN.into()),
        ("semicolons", CLEAN.replace(',', ";").into()),
        ("tabs", CLEAN.replace(',', "\t").into()),
        ("pipes", CLEAN.replace(',', "|").into()),
        ("byte order mark", format!("\u{FEFF}{CLEAN}").into()),
        (
            "Excel's UTF-16",
            utf16(&CLEAN.replace(',', "\t").replace('\n', "\r\n"), u16::to_le_bytes),
        ),
        ("big-endian UTF-16", utf16(CLEAN, u16::to_be_bytes)),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no last line break", CLEAN.trim_end().into()),
        ("empty lines", format!("\n{}", CLEAN.replace('\n', "\n\n  \n")).into()),
        ("empty rows", CLEAN.replace('\n', "\n,,\n").into()),
        ("title", format!("Staff list\nas of today, or so\n\n{CLEAN}").into()),
        ("title from a sheet", format!("Staff list,,\n,,\n{CLEAN}").into()),
        ("Excel's sep line", format!("sep=;\n{}", CLEAN.replace(',', ";")).into()),
        ("capitals", CLEAN.replace("id,name,day", "ID,Name,DAY").into()),
        ("trailing separator", each_line(|line| format!("{line},"))),
        ("trailing separator in rows", CLEAN.replace("3\n", "3,\n").replace("1\n", "1,\n").into()),
        ("all quoted", each_line(|line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("blanks after commas", CLEAN.replace(',', ", ").into()),
    ];
    for (kind, content) in files {
        let script = format!(
            "CREATE TABLE t ({COLUMNS});\n.LOAD t FROM 'f.csv'\nSELECT * FROM t ORDER BY 1;
            .LOAD u FROM 'f.csv'\nSELECT * FROM u ORDER BY 1;"
        );
        let reports = with_file(content, &script);
        assert_eq!(rows_of(&reports.records[2]), ROWS, "{kind}: {}", reports.ran.err);
        assert_eq!(reports.rows(), ROWS, "{kind}");
        let columns = reports.columns().join(",").to_uppercase();
        assert_eq!(columns, "ID INTEGER,NAME VARCHAR(32),DAY DATE", "{kind}");
    }
}

#[test]
fn columns_are_found_by_name_and_the_others_get_their_defaults() {
    let columns = "id INTEGER, order_date DATE, qty INTEGER DEFAULT 7, note VARCHAR(5)";
    let reports = loaded_into(columns, "Order Date,ID\n2025-01-02,1\n", "");
    assert_eq!(reports.rows(), ["1|2025-01-02|7|?"]);
    reports.ran.complains("got their default, or NULL: qty, note.");
    loaded("id,ID\n1,2\n", "").refuses(&["f.csv", "twice"]);
    loaded_into(columns, "id,qyt\n1,2\n", "").refuses(&[
        "'qyt'",
        "Did you mean qty?",
        "IGNORE (qyt)",
    ]);
    assert_eq!(loaded_into(columns, "id,qyt\n1,2\n", "IGNORE (qyt)").rows(), ["1|?|7|?"]);
    loaded_into(columns, "id,ID\n1,2\n", "").refuses(&["twice"]);
}

#[test]
fn a_missing_header_is_never_guessed() {
    loaded("1,a\n2,b\n", "").refuses(&["f.csv, line 1", "NO HEADER"]);
    loaded_into("n INTEGER, w CHAR(1)", "1,a\n2,b\n", "").refuses(&["f.csv, line 1", "NO HEADER"]);
    assert_eq!(
        loaded_into("n INTEGER, w CHAR(1)", "1,a\n2,b\n", "NO HEADER").rows(),
        ["1|a", "2|b"]
    );
    assert_eq!(
        loaded("1,a\n", "NO HEADER").columns(),
        ["column_1 INTEGER", "column_2 VARCHAR(32)"]
    );
    assert_eq!(loaded("x,y\n1,a\n", "SKIP 1 NO HEADER").rows(), ["1|a"]);
}

#[test]
fn text_keeps_its_quotes_breaks_and_blanks() {
    let file =
        "id,w\n1,\"a,\"\"b\"\"\r\nc\"\n2, left\n3,right \n4,5\" pipe\n5,\"\"\n6,\n7,NULL\n8,\\N\n";
    let rows =
        ["1|a,\"b\"\r\nc", "2| left", "3|right ", "4|5\" pipe", "5|", "6|?", "7|NULL", "8|?"];
    assert_eq!(loaded(file, "").rows(), rows);
    loaded("id,w\n1,a\n2,\"b\n3,c\n", "").refuses(&["line 3", "quote is never closed"]);
    loaded("id,w\n1,\"a\" b\n", "").refuses(&["line 2", "NO QUOTES"]);
    assert_eq!(loaded("id\tw\n1\t\"a\" b\n", "NO QUOTES").rows(), ["1|\"a\" b"]);
}

#[test]
fn bytes_that_are_not_utf8_need_their_encoding() {
    let file = b"id,name\n1,Bo\n2,Zo\xEB\n";
    loaded(file, "").refuses(&["f.csv, line 3", "0xEB", "ENCODING"]);
    assert_eq!(loaded(file, "ENCODING 'windows-1252'").rows(), ["1|Bo", "2|Zoë"]);
    loaded(b"\xD0\xCF\x11\xE0....", "").refuses(&["an .xls", "CSV"]);
    loaded("", "").refuses(&["no rows"]);
}

#[test]
fn json_may_be_lines_or_an_array() {
    let lines = "{\"id\":1,\"w\":\"\",\"more\":[1, 2]}\n\n{\"w\":null,\"id\":2}\n";
    let array = "[\n {\n  \"id\": 1,\n  \"w\": \"\",\n  \"more\": [1, 2]\n },\n {\"id\": 2}\n]";
    for file in [lines, array] {
        assert_eq!(loaded(file, "FORMAT JSON").rows(), ["1||[1, 2]", "2|?|?"]);
    }
    loaded("{\"id\":1}\n{\"id\":2,}\n{\"id\":3}", "").refuses(&["line 2", "not a JSON object"]);
    loaded("{\"id\":1}\n{\"id\":", "").refuses(&["line 2", "never closed"]);
    for cut_short in ["[{\"id\":1},\n", "[{\"id\":1},{\"id\":2}"] {
        loaded(cut_short, "").refuses(&["the array is never closed"]);
    }
}

#[test]
fn the_primary_index_can_be_named() {
    let shown = |options| {
        let script = format!(".LOAD t FROM 'f.csv' {options}\nSHOW TABLE t;");
        with_file(CLEAN, &script).rows().concat().replace(' ', "")
    };
    assert!(shown("").contains("PRIMARYINDEX(id)"));
    assert!(shown("UNIQUE PRIMARY INDEX (name, id)").contains("UNIQUEPRIMARYINDEX(name,id)"));
    assert!(shown("NO PRIMARY INDEX").contains("NOPRIMARYINDEX"));
    loaded(CLEAN, "PRIMARY INDEX (nome)").refuses(&["nome"]);
    loaded_into(COLUMNS, CLEAN, "PRIMARY INDEX (name)").refuses(&["another primary index"]);
}

#[test]
fn a_header_cannot_write_sql() {
    let name = "a\" INT); DROP TABLE x; --";
    let reports = loaded(format!("id,\"{}\"\n1,2\n", name.replace('"', "\"\"")), "");
    assert_eq!(reports.columns(), ["id INTEGER".to_owned(), format!("{name} INTEGER")]);
}

#[test]
fn each_load_is_one_json_object_with_its_counts() {
    let reports =
        with_file(CLEAN, ".LOAD t FROM 'f.csv'\n.LOAD t FROM 'gone.csv'\n.LOAD t FORM 'f.csv'");
    let [good, missing, mistyped] = &reports.records[..] else { panic!("{}", reports.ran.out) };
    assert!(good["activity_count"] == 2 && good["counters"]["block_writes"].as_u64().unwrap() > 0);
    assert!(
        missing["error"]["code"] == 9906
            && mistyped["error"]["code"] == 3706
            && mistyped["line"] == 3
    );
}

#[test]
fn a_script_with_a_byte_order_mark_and_crlf_loads_the_file_beside_it() {
    let script =
        "\u{FEFF}.LOAD t FROM f.csv -\r\n REJECTS 1\r\nSELECT COUNT(*) AS n\r\nFROM t;\r\n";
    let folder = Folder::new().with("job/f.csv", CLEAN).with("job/s.sql", script);
    assert_eq!(folder.ampsim(&["run", "job/s.sql", "--format", "csv"]).exits(0).out, "n\n2\n");
}

#[test]
fn a_value_may_be_longer_than_a_piece() {
    let file = format!("id,w\n1,\"{}\"\n2,b\n", "x\n".repeat(400_000));
    let script = ".LOAD t FROM 'f.csv'\nSELECT id, CHAR_LENGTH(w) FROM t ORDER BY 1;";
    assert_eq!(with_file(file, script).rows(), ["1|800000", "2|1"]);
}

/// The first piece is read with a decimal point before any comma is seen.
#[test]
fn a_late_value_settles_a_spelling_or_shows_a_conflict() {
    let file = |first: &str| {
        format!("n;w\n{first};\n{}2,5;\n", format!("0;{}\n", "x".repeat(999)).repeat(300))
    };
    let script = "CREATE TABLE t (n DECIMAL(9,3), w VARCHAR(999));\n.LOAD t FROM 'f.csv'
        SELECT n FROM t WHERE n > 0 ORDER BY 1;";
    assert_eq!(with_file(file("1,234"), script).rows(), ["1.234", "2.500"]);
    assert_eq!(with_file(file("1"), script).rows(), ["1.000", "2.500"]);
    // Semicolons have the whole file read first. Without them, the first rows are already taken.
    assert_eq!(with_file(file("1.234"), script).rows(), ["2.500", "1234.000"]);
    let with_pipes = file("1.234").replace(';', "|");
    with_file(with_pipes, script).refuses(&["line 2, column n", "DECIMAL ','"]);
}

/// Of several pieces, which are cut inside quotes.
#[test]
fn a_long_file_keeps_its_rows_and_line_numbers_on_any_threads() {
    const RECORDS: usize = 2000;
    let text = format!("{}\n", "x".repeat(99)).repeat(5);
    let rows: String = (1..=RECORDS).map(|id| format!("{id},\"{text}\"\n")).collect();
    let folder = Folder::new().with("f.csv", format!("id,w\n{rows}oops,z\n"));
    let script = "CREATE TABLE t (id INTEGER, w VARCHAR(500));\n.LOAD t FROM 'f.csv' REJECTS 1
        SELECT SUM(id), MIN(CHAR_LENGTH(w)), (SELECT line_number FROM t_errors) FROM t;";
    let expected = format!("{}|500|{}", RECORDS * (RECORDS + 1) / 2, 1 + 6 * RECORDS + 1);
    let [one, three] = ["1", "3"].map(|threads| {
        let ran = folder.run(script, &["--format", "json", "--threads", threads]);
        let reports = Reports { records: ran.json(), ran };
        assert_eq!(reports.rows(), [expected.as_str()]);
        reports.records[1]["counters"].clone()
    });
    assert_eq!(one, three);
}

#[test]
fn a_line_that_may_be_a_title_or_a_short_header_is_not_guessed_at() {
    let file = "a,b\nx,y,z\np,q,r\ns,t,u\n";
    with_file(file, ".LOAD t FROM 'f.csv'").ran.exits(8).shows("line 1").shows("SKIP 1");
    assert_eq!(loaded(file, "SKIP 1").rows(), ["p|q|r", "s|t|u"]);
    assert_eq!(loaded("Shops, by town\nx,y,z\np,q,r\n", "").rows(), ["p|q|r"]);
}

#[test]
fn a_long_whole_number_keeps_its_digits_beside_an_exponent() {
    assert_eq!(loaded("n\n9007199254740993\n1e3\n", "").rows(), ["1e3", "9007199254740993"]);
}

#[test]
fn a_load_warns_when_it_renumbers_an_identity() {
    let load = |when| {
        loaded_into(
            &format!("id INTEGER GENERATED {when} AS IDENTITY, n INTEGER"),
            "id,n\n70,1\n",
            "",
        )
    };
    let (always, by_default) = (load("ALWAYS"), load("BY DEFAULT"));
    assert_eq!([always.rows(), by_default.rows()], [["1|1"], ["70|1"]]);
    always.ran.shows("new numbers replaced");
    assert!(!by_default.ran.out.contains("new numbers"));
}

#[test]
fn fields_are_cut_alike_wherever_they_end() {
    for ending in ["\n", "\r\n", "\r"] {
        let word = |n: usize| "w".repeat(n);
        let line = |n: usize| match n {
            140 => format!("{n},\"{}\",{n}{ending}", word(n)),
            _ => format!("{n},{},{n}{ending}", word(n)),
        };
        let lines: String = (1..=150).map(line).collect();
        let rows: Vec<String> = (1..=150).map(|n| format!("{n}|{}|{n}", word(n))).collect();
        assert_eq!(loaded(format!("a,b,c{ending}{lines}"), "").rows(), rows);
    }
}

#[test]
fn bytes_that_the_encoding_lacks_fail_the_load() {
    let columns = "n INTEGER, s VARCHAR(9) CHARACTER SET UNICODE";
    let load = |content: &[u8], options| super::loaded_into(columns, content, options);
    assert_eq!(load(b"n,s\n1,\x82\xA0\n", "ENCODING 'shift_jis'").rows(), ["1|あ"]);
    load(b"n,s\n1,a\n2,\x82\n", "ENCODING 'shift_jis'").refuses(&["line 3", "Shift_JIS"]);
    let whole = utf16("n,s\n1,\u{FFFD}😀", u16::to_le_bytes);
    assert_eq!(load(&whole, "").rows(), ["1|\u{FFFD}😀"]);
    load(&whole[..whole.len() - 2], "").refuses(&["line 2", "UTF-16LE"]);
}

#[test]
fn the_word_null_comes_back_as_text_among_numbers() {
    let script = "CREATE TABLE a (n INTEGER, s VARCHAR(9));\nINSERT INTO a VALUES (1, 'Null'), \
        (2, '5');\n.UNLOAD a TO 'a.csv'\n.LOAD b FROM 'a.csv'\nSELECT * FROM b ORDER BY 1;";
    assert_eq!(super::with_file("", script).rows(), ["1|Null", "2|5"]);
}
