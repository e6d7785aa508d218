//! One bit for each row: testing values, picking bits, and listing the rows that are set.

use arrow_buffer::{BooleanBuffer, Buffer};

/// For each byte, the positions of its set bits, and how many they are.
static SET_BITS: ([[u32; 8]; 256], [u8; 256]) = {
    let (mut positions, mut counts) = ([[0; 8]; 256], [0; 256]);
    let mut at = 0;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            positions[byte][counts[byte] as usize] = bit as u32;
            counts[byte] += 1;
        }
        at += 1;
    }
    (positions, counts)
};
/// With fewer than one row set in so many, it is quicker to visit only those.
const SPARSE: usize = 24;

/// Tests each value. Flags go first to bytes, a loop that the compiler vectorizes, and then to
/// bits.
#[inline]
pub(crate) fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    test_pairs(values, values, |value, _| test(value))
}

#[inline]
pub(crate) fn test_pairs<A: Copy, B: Copy>(
    left: &[A],
    right: &[B],
    test: impl Fn(A, B) -> bool,
) -> BooleanBuffer {
    let ((lefts, left_rest), (rights, right_rest)) =
        (left.as_chunks::<64>(), right.as_chunks::<64>());
    let mut words = Vec::with_capacity(lefts.len() + 1);
    words.extend(lefts.iter().zip(rights).map(|(left, right)| test_word(left, right, &test)));
    if !left_rest.is_empty() {
        words.push(test_word(left_rest, right_rest, &test));
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, left.len())
}

#[inline(always)]
fn test_word<A: Copy, B: Copy>(left: &[A], right: &[B], test: &impl Fn(A, B) -> bool) -> u64 {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0_u8; 64];
    for ((flag, &a), &b) in flags.iter_mut().zip(left).zip(right) {
        *flag = test(a, b).into();
    }
    let byte = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER_LOW_BITS) >> 56;
    flags.as_chunks::<8>().0.iter().rfold(0, |word, eight| word << 8 | byte(eight)).to_le()
}

pub(super) fn take_bits(bits: &BooleanBuffer, rows: &[u32]) -> BooleanBuffer {
    let (bytes, offset) = (bits.values(), bits.offset());
    test_each(rows, |row| {
        let at = offset + row as usize;
        bytes[at / 8] >> (at % 8) & 1 != 0
    })
}

/// The numbers of the set rows, or `None` if that is all of them.
pub(crate) fn kept_rows(keep: &BooleanBuffer) -> Option<Vec<u32>> {
    let count = keep.count_set_bits();
    if count == keep.len() {
        return None;
    }
    if count * SPARSE < keep.len() {
        let mut rows = Vec::with_capacity(count);
        rows.extend(keep.set_indices_u32());
        return Some(rows);
    }
    // Each byte writes eight rows, and the next overwrites those that were not set.
    let (mut rows, mut filled, mut first_row) = (vec![0; count + 8], 0, 0);
    for word in keep.bit_chunks().iter_padded() {
        for byte in word.to_le_bytes().map(usize::from) {
            rows[filled..filled + 8].copy_from_slice(&SET_BITS.0[byte].map(|bit| first_row + bit));
            filled += usize::from(SET_BITS.1[byte]);
            first_row = first_row.wrapping_add(8);
        }
    }
    rows.truncate(count);
    Some(rows)
}
