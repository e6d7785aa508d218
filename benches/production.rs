//! How much of a TPC-H system can be rebuilt from its DDL and statistics alone: plans, estimates
//! and rows.
//!
//! `cargo bench --bench production -- 0.1` runs it at another scale than 1.

#[path = "../tests/it/generate/figures.rs"]
mod figures;

use figures::{Pair, measure};

fn main() {
    let scale = std::env::args().skip(1).find_map(|argument| argument.parse().ok()).unwrap_or(1.0);
    let figures = measure(scale);
    let show =
        |pair: &Pair| format!("{:>10.0} {:>10.0} {:>6.2}", pair.real, pair.rebuilt, pair.ratio());

    println!(
        "TPC-H at scale {scale}\n\n         blocks  estimated  times  rows moved  estimated  times"
    );
    for [blocks, moved] in &figures.estimates {
        println!("{:<4} {}  {}", blocks.name, show(blocks), show(moved));
    }
    let near = figures
        .estimates
        .iter()
        .filter(|pairs| pairs.iter().all(|pair| pair.ratio() <= 2.0))
        .count();
    println!("both estimates within 2 times: {near} of {} queries", figures.estimates.len());
    println!("plans or estimates that changed on import: {:?}", figures.changed_plans);

    if let Some(worst) = figures.counts.iter().max_by(|a, b| a.ratio().total_cmp(&b.ratio())) {
        let (count, percent) = (figures.counts.len(), 100.0 * (worst.ratio() - 1.0));
        println!("\nthe worst of {count} generated counts is {percent:.2}% off: {}", worst.name);
    }
    for pair in &figures.skews {
        println!("skew of {}: {:.1}% real, {:.1}% generated", pair.name, pair.real, pair.rebuilt);
    }
    println!("\n     rows moved  generated  times");
    for pair in &figures.rows_moved {
        println!("{:<4} {}", pair.name, show(pair));
    }
}
