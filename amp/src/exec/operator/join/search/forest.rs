//! A k-d tree for each group of rows, which finds those whose ranks are all below given limits.
//!
//! Each node halves its rows by one of their ranks, and knows the lowest of each rank beneath it.
//! With up to two ranks, a search takes logarithmic time for each row that it finds.

use std::ops::Range;

use crate::exec::operator::join::row_lists::RowLists;

const LEAF_ROWS: usize = 8;
/// Two ranks are opposed if their sum strays from the middle by less than one part in so many, on
/// average. Unrelated ones stray by a third.
const OPPOSED_PARTS: u64 = 8;

pub(super) struct Forest {
    /// The ranks that a row has.
    width: usize,
    /// Each row's position in the build side's lists, leaf by leaf.
    positions: Vec<u32>,
    /// `width` for each of those rows.
    ranks: Vec<u32>,
    /// Parents first, so that a node's first child follows it.
    nodes: Vec<Node>,
    /// `width` for each node.
    lowest_ranks: Vec<u32>,
    /// The node of each group.
    roots: Vec<u32>,
}

struct Node {
    rows: Range<u32>,
    lowest_position: u32,
    /// 0 in a leaf.
    second_child: u32,
}

/// The rows to be arranged.
struct Source<'a> {
    positions: &'a [u32],
    ranks: &'a [Vec<u32>],
    /// The ranks by which the levels halve their rows, in turn.
    splits: Vec<&'a [u32]>,
}

impl Forest {
    /// `ranks` has a list for each inequality. Those and `positions` have a place for each row.
    pub fn new(groups: &RowLists, positions: &[u32], ranks: &[Vec<u32>]) -> Self {
        let (rows, width) = (positions.len(), ranks.len());
        let mut forest = Self {
            width,
            positions: Vec::with_capacity(rows),
            ranks: Vec::with_capacity(rows * width),
            nodes: Vec::with_capacity(groups.keys),
            lowest_ranks: Vec::new(),
            roots: Vec::with_capacity(groups.keys),
        };
        let source = Source { positions, ranks, splits: splitting_ranks(ranks) };
        let mut order: Vec<u32> = (0..rows as u32).map(|at| groups.row(at)).collect();
        for Range { start, end } in (0..groups.keys as u32).map(|id| groups.positions(id)) {
            let root = forest.add_tree(&source, &mut order[start as usize..end as usize], 0);
            forest.roots.push(root as u32);
        }
        forest
    }

    fn add_tree(&mut self, source: &Source, rows: &mut [u32], depth: usize) -> usize {
        let (id, start) = (self.nodes.len(), self.positions.len() as u32);
        let node =
            Node { rows: start..start + rows.len() as u32, lowest_position: 0, second_child: 0 };
        self.nodes.push(node);
        if rows.len() <= LEAF_ROWS {
            self.nodes[id].lowest_position = lowest(source.positions, rows);
            self.lowest_ranks.extend(source.ranks.iter().map(|ranks| lowest(ranks, rows)));
            for &row in &*rows {
                self.positions.push(source.positions[row as usize]);
                self.ranks.extend(source.ranks.iter().map(|ranks| ranks[row as usize]));
            }
            return id;
        }
        let (middle, width) = (rows.len() / 2, self.width);
        if let Some(turn) = depth.checked_rem(source.splits.len()) {
            let ranks = source.splits[turn];
            rows.select_nth_unstable_by_key(middle, |&row| ranks[row as usize]);
        }
        self.lowest_ranks.resize((id + 1) * width, 0);
        let first = self.add_tree(source, &mut rows[..middle], depth + 1);
        let second = self.add_tree(source, &mut rows[middle..], depth + 1);
        self.nodes[id].second_child = second as u32;
        self.nodes[id].lowest_position =
            self.nodes[first].lowest_position.min(self.nodes[second].lowest_position);
        for at in 0..width {
            self.lowest_ranks[id * width + at] =
                self.lowest_ranks[first * width + at].min(self.lowest_ranks[second * width + at]);
        }
        id
    }

    pub fn collect(&self, group: u32, limits: &[u32], candidates: &mut Candidates) {
        let root = self.roots[group as usize] as usize;
        if self.may_pass(root, limits, candidates) {
            self.visit(root, limits, candidates);
        }
    }

    #[inline]
    fn may_pass(&self, id: usize, limits: &[u32], candidates: &Candidates) -> bool {
        are_below(&self.lowest_ranks[id * self.width..], limits)
            && self.nodes[id].lowest_position < candidates.wanted.end
    }

    fn visit(&self, id: usize, limits: &[u32], candidates: &mut Candidates) {
        let node = &self.nodes[id];
        if node.second_child == 0 {
            for row in node.rows.start as usize..node.rows.end as usize {
                if are_below(&self.ranks[row * self.width..], limits) {
                    candidates.offer(self.positions[row]);
                }
            }
            return;
        }
        let mut children = [id + 1, node.second_child as usize];
        // Early positions, once found, rule out the most.
        if candidates.is_limited() && self.nodes[id + 1].lowest_position != node.lowest_position {
            children.reverse();
        }
        for child in children {
            if self.may_pass(child, limits, candidates) {
                self.visit(child, limits, candidates);
            }
        }
    }
}

#[inline]
fn are_below(ranks: &[u32], limits: &[u32]) -> bool {
    limits.iter().zip(ranks).fold(true, |all, (limit, rank)| all & (rank < limit))
}

fn lowest(values: &[u32], rows: &[u32]) -> u32 {
    rows.iter().map(|&row| values[row as usize]).min().unwrap_or(u32::MAX)
}

/// The two ends of a band rank the rows in nearly opposite orders, and together pass few of them. A
/// lone inequality passes about half. So if there are bands, only they are worth splitting by.
fn splitting_ranks(ranks: &[Vec<u32>]) -> Vec<&[u32]> {
    let are_opposed = |a: &[u32], b: &[u32]| {
        let rows = a.len() as u64;
        let strays = a.iter().zip(b).map(|(&a, &b)| (u64::from(a) + u64::from(b)).abs_diff(rows));
        strays.sum::<u64>() < rows * rows / OPPOSED_PARTS
    };
    let all = || ranks.iter().map(Vec::as_slice);
    let in_bands: Vec<_> = all().filter(|a| all().any(|b| are_opposed(a, b))).collect();
    if in_bands.is_empty() { all().collect() } else { in_bands }
}

/// Gathers the lowest so many positions in a range, each once.
#[derive(Default)]
pub(super) struct Candidates {
    positions: Vec<u32>,
    /// Its end comes down as soon as there are enough.
    wanted: Range<u32>,
    most: usize,
    /// A bit for each wanted position, while many are being put in order.
    bits: Vec<u64>,
}

impl Candidates {
    pub fn restart(&mut self, wanted: Range<u32>, most: usize) {
        self.positions.clear();
        (self.wanted, self.most) = (wanted, most);
    }

    fn is_limited(&self) -> bool {
        self.most < usize::MAX
    }

    #[inline]
    fn offer(&mut self, position: u32) {
        if self.wanted.contains(&position) {
            self.positions.push(position);
            if self.positions.len() / 2 >= self.most && self.in_order().len() == self.most {
                self.wanted.end = self.positions[self.most - 1] + 1;
            }
        }
    }

    pub fn in_order(&mut self) -> &[u32] {
        let words = self.wanted.len().div_ceil(64);
        if self.positions.len() > words.max(LEAF_ROWS) {
            self.sort_by_bits(words);
        } else {
            self.positions.sort_unstable();
            self.positions.dedup();
        }
        self.positions.truncate(self.most);
        &self.positions
    }

    fn sort_by_bits(&mut self, words: usize) {
        self.bits.resize(words, 0);
        for offset in self.positions.drain(..).map(|position| position - self.wanted.start) {
            self.bits[offset as usize / 64] |= 1 << (offset % 64);
        }
        for (at, word) in (0..).zip(&mut self.bits) {
            while *word != 0 {
                self.positions.push(self.wanted.start + 64 * at + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
    }
}
