//! The prompt, through a pseudo-terminal.

use rexpect::session::{PtySession, spawn_command};

use super::Folder;

struct Terminal(PtySession);

impl Terminal {
    fn open(folder: &Folder) -> Self {
        let mut command = folder.command(&[]);
        command.env("TERM", "xterm").env("NO_COLOR", "1");
        let mut terminal = Self(spawn_command(command, Some(60_000)).unwrap());
        terminal.0.exp_string("ampsim> ").unwrap();
        terminal
    }

    #[track_caller]
    fn press(&mut self, keys: &str, expected: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self.0.exp_string(expected).unwrap();
    }

    /// Waits for the next prompt too, so that a control key reaches the editor.
    #[track_caller]
    fn enter(&mut self, keys: &str, expected: &str) {
        self.press(&format!("{keys}\r"), expected);
        self.0.exp_string("ampsim> ").unwrap();
    }

    fn leave(mut self) {
        self.0.send_control('d').unwrap();
        self.0.exp_eof().unwrap();
        assert!(format!("{:?}", self.0.process().wait().unwrap()).ends_with(", 0)"));
    }
}

#[test]
fn wide_rows_fit_the_window_and_other_shells_words_are_understood() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder);
    terminal.enter("CREATE TABLE inventory (quantity INTEGER);", "Table has been created");
    terminal.enter("show tables;", "NUPI (quantity)");
    terminal.enter("\\d inventory", "PRIMARY INDEX");
    terminal.press("SELECT 'open\r", "is open");
    terminal.enter("';", "One row found");

    // A terminal that states no size counts as 80 wide. That leaves 77 for the text, or seven of
    // these words.
    let words = "SELECT 1 AS a, 'abcdefghij ' || REPEAT('0123456789 ', 6) || 'end' AS b;";
    terminal.enter(words, "0123456789\r\n   end\r\n");
    // Six columns of 10 and their gaps take 70, and a seventh would take 82.
    let numbers = format!("SELECT {};", ["1000000000"; 9].join(", "));
    terminal.enter(&numbers, "... and 3 more columns");
    terminal.enter(".SET WIDTH 1000", "\n");
    terminal.enter(&numbers, &["1000000000"; 9].join("  "));
    terminal.leave();
}

#[test]
fn a_session_survives_errors_and_ctrl_c_and_remembers_all_but_passwords() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder);
    terminal.enter(".LOGON etl,hunter2", "Logon successfully");
    terminal.enter("CREATE TABLE inventory\r(quantity INTEGER);", "Table has been created");
    terminal.enter(
        "INSERT INTO inv\t SELECT n FROM generate_series(1, 3000) AS g (n);",
        "3000 rows added",
    );
    terminal.enter("SELECT quanti\t FROM inventory;", "and 2,900 more rows");
    terminal.enter("SELECT * FROM inventry;", "Did you mean inventory?");

    terminal.press("DROP TABLE inventory\r", "Ctrl-C drops it");
    terminal.press("\u{3}", "ampsim> ");
    let endless = "SELECT COUNT(*) FROM inventory a, inventory b, inventory c \
        WHERE a.quantity + b.quantity + c.quantity < 0;";
    terminal.press(&format!("{endless}\r"), " s  SELECT COUNT(*)");
    terminal.press("\u{3}", "Failure 9903");
    terminal.0.exp_string("ampsim> ").unwrap();
    terminal.enter("SELECT MAX(quantity) * 7 FROM inventory;", "21000");
    terminal.enter(".REPORT r.html", "Wrote the report");
    assert!(
        String::from_utf8(folder.read("r.html")).unwrap().contains("<h3>Messages between AMPs")
    );
    terminal.leave();

    assert!(!String::from_utf8(folder.read("history")).unwrap().contains("hunter2"));
    let mut terminal = Terminal::open(&folder);
    terminal.enter("\u{12}CREATE", "Table has been created");
    terminal.leave();
}

#[test]
fn lines_that_are_typed_ahead_all_run() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder);
    terminal.enter("SELECT 1;\rSELECT 2;\rSELECT 123 * 1000;", "123000");
    terminal.leave();
}
