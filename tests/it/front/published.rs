//! The README's table of published figures is what the demos print.

use rayon::prelude::*;

use super::Folder;

#[test]
fn the_readme_has_each_demos_figures() {
    let table =
        include_str!("../../../README.md").lines().skip_while(|line| !line.starts_with("| Demo "));
    let rows = table.skip(2).take_while(|line| line.starts_with('|'));
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split('|').map(str::trim).collect()).collect();
    let demos: Vec<_> = rows.chunk_by(|_, next| next[1].is_empty()).collect();
    assert_eq!(demos.len(), 5);
    demos.par_iter().for_each(|rows| {
        let name = rows[0][1].split('`').nth(1).unwrap();
        let printed = Folder::new()
            .ampsim(&["demo", name, "--format", "json"])
            .exits(0)
            .json()
            .pop()
            .unwrap();
        let figure = |cell: &str| cell.replace(',', "").parse::<u64>().ok();
        for row in *rows {
            let shown = serde_json::json!([row[2], figure(row[3]), figure(row[4])]);
            assert!(
                printed["rows"].as_array().unwrap().contains(&shown),
                "{shown} is not in {}",
                printed["rows"]
            );
        }
    });
}
