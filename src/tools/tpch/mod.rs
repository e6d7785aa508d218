//! The TPC-H benchmark: its eight tables, filled by the `tpchgen` crate, its 22 queries and their
//! answers.

mod answers;
mod queries;
mod rows;
mod schema;

use std::borrow::Cow;
use std::hint::black_box;
use std::iter::repeat_n;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use tpchgen::text::TextPool;

pub use answers::check_answer;
pub use queries::{QUERIES, query};
pub use schema::{TABLES, TpchTable};

use crate::engine::outcome::{Response, StatementKind};
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::sql::strict::let_through;

/// Under the least, the generator has too few suppliers; past the most, order keys outgrow INTEGER.
const SCALES: std::ops::RangeInclusive<f64> = 0.001..=300.0;
/// The real memory at scale 1 of the tables, and of a query's intermediate rows.
const TABLE_GB: f64 = 1.2;
const QUERY_BYTES: f64 = 2e8;
/// The generator draws its comments from a pool of this size, at any scale.
const TEXT_POOL_BYTES: usize = 300 << 20;
/// Below this scale, building the pool is much of the work, so the process keeps it for next time.
const KEPT_POOL_SCALE: f64 = 0.5;
/// A table is made in parts of about so many rows, a few at a time on the worker threads.
const PART_ROWS: f64 = 20_000.0;

type Pool = Arc<Cow<'static, TextPool>>;

/// Creates and fills the tables, collects their statistics, and returns how many rows it loaded.
/// `starting` hears each table's name. After a failure, none of the tables that it made is left.
pub fn create(session: &mut Session, scale: f64, mut starting: impl FnMut(&str)) -> Result<u64> {
    check_scale(scale, session.settings.memory_limit_bytes)?;
    // The last table gets the last hold on the pool, which is freed before that table is sorted.
    let pools = repeat_n(text_pool(scale)?, TABLES.len());
    let mut made = Vec::new();
    let loaded = TABLES.iter().zip(pools).try_fold(0, |loaded, (table, pool)| {
        starting(table.name);
        session.execute(&table.definition()).into_result().map(drop)?;
        made.push(table.name);
        let filled = session.perform(&format!(".TPCH {scale}"), |dispatcher| {
            let created = dispatcher.catalog.table(None, table.name)?.clone();
            Ok(Response::done(
                StatementKind::Insert,
                dispatcher.load(&created, parts(table, scale, pool).map(Ok))?,
            ))
        });
        let rows = filled.into_result()?.activity_count();
        session.execute(&table.collect_statistics()).into_result().map(|_| loaded + rows)
    });
    if loaded.is_err() && !made.is_empty() {
        // The first failure is the one to report.
        let _ = session
            .execute(&let_through(&format!("DROP TABLE {}", made.join(", ")), &session.settings));
    }
    loaded.map_err(Error::unplaced)
}

fn check_scale(scale: f64, memory_limit_bytes: u64) -> Result<()> {
    if !SCALES.contains(&scale) {
        let message =
            format!("The TPC-H scale must be from {} to {}.", SCALES.start(), SCALES.end());
        return Err(Error::new(Code::LimitExceeded, message));
    }
    if scale * QUERY_BYTES > memory_limit_bytes as f64 {
        let message =
            format!("TPC-H at scale {scale} needs about {:.0} GB of memory.", scale * TABLE_GB);
        let hint = format!(
            "If the machine has that much, SET memory_limit_bytes = {:.0}.",
            scale * QUERY_BYTES
        );
        return Err(Error::new(Code::OutOfMemory, message).with_hint(hint));
    }
    Ok(())
}

/// Refuses a scale that the process has no memory for, and builds the generator's pool of text.
fn text_pool(scale: f64) -> Result<Pool> {
    static HAS_POOL: AtomicBool = AtomicBool::new(false);
    let has_pool = HAS_POOL.load(Ordering::Relaxed);
    let pool_bytes = if has_pool { 0 } else { TEXT_POOL_BYTES + (1 << 20) };
    let bytes = (scale * TABLE_GB * 1e9) as u64 + pool_bytes as u64;
    amp::host::check_room(bytes, format_args!("TPC-H at scale {scale}"))?;
    // The pool is one block, which a limit on addresses may refuse though there is room in all.
    let mut trial = Vec::<u8>::new();
    let fits = trial.try_reserve_exact(pool_bytes).is_ok();
    drop(black_box(trial));
    if !fits {
        let message =
            "TPC-H's 300 MB of text would not fit in the memory that this process may have.";
        return Err(Error::new(Code::OutOfMemory, message));
    }
    if scale >= KEPT_POOL_SCALE && !has_pool {
        return Ok(Arc::new(Cow::Owned(TextPool::new(TEXT_POOL_BYTES as i32, rows::lists()))));
    }
    let pool = TextPool::get_or_init_default();
    HAS_POOL.store(true, Ordering::Relaxed);
    Ok(Arc::new(Cow::Borrowed(pool)))
}

fn parts(table: &'static TpchTable, scale: f64, pool: Pool) -> impl Iterator<Item = amp::Batch> {
    let count = (table.rows_at_scale_1 * scale / PART_ROWS).ceil().max(1.0) as i32;
    let at_once = rayon::current_num_threads() as i32;
    let firsts = (1..count + 1).step_by(at_once as usize);
    repeat_n(pool, firsts.len()).zip(firsts).flat_map(move |(pool, first)| {
        let parts = (first..(first + at_once).min(count + 1)).into_par_iter();
        parts.map(|part| (table.generate)(scale, part, count, &pool)).collect::<Vec<_>>()
    })
}
