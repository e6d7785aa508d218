//! Hands a file's pages to the Parquet library, once the sizes that they claim are checked.
//!
//! The library allocates what a page asks for, so one damaged length could take all the memory
//! there is.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::engine::saved::locked;

const MAX_PAGE_BYTES: u64 = 256 << 20;
/// Some writers leave a little out of a column's size.
const SLACK_BYTES: u64 = 1 << 20;
/// The library keeps a length for each of them.
const MAX_DELTA_VALUES: u64 = 32 << 20;
/// Enough for most page headers.
const HEADER_BYTES: usize = 512;

/// A file that several threads read, each at a place of its own.
pub struct SharedFile {
    file: Mutex<Arc<File>>,
    bytes: u64,
}

impl SharedFile {
    pub fn new(file: Arc<File>) -> Self {
        Self { bytes: file.len(), file: Mutex::new(file) }
    }

    fn read_from<T>(&self, start: u64, read: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let mut file = locked(&self.file);
        file.seek(SeekFrom::Start(start))?;
        read(&file)
    }

    /// Fewer at the end of the file.
    fn bytes_from(&self, start: u64, most: u64) -> io::Result<Vec<u8>> {
        let length = most.min(self.bytes.saturating_sub(start));
        let mut bytes = Vec::with_capacity(length as usize);
        self.read_from(start, |file| file.take(length).read_to_end(&mut bytes))?;
        Ok(bytes)
    }
}

struct SharedCursor {
    file: Arc<SharedFile>,
    position: u64,
}

impl Read for SharedCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_from(self.position, |mut file| file.read(buffer))?;
        self.position += length as u64;
        Ok(length)
    }
}

pub struct CheckedFile {
    pub file: Arc<SharedFile>,
    pub metadata: Arc<ParquetMetaData>,
}

impl RowGroups for CheckedFile {
    fn num_rows(&self) -> usize {
        self.metadata.file_metadata().num_rows().try_into().unwrap_or(0)
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        let chunks = self.row_groups().map(|group| Pages::open(&self.file, group, column));
        Ok(Box::new(Chunks(chunks.collect::<Result<Vec<_>>>()?.into_iter())))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

struct Chunks(std::vec::IntoIter<Pages>);

impl PageIterator for Chunks {}

impl Iterator for Chunks {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.next()?)))
    }
}

/// The pages of one column in one row group.
struct Pages {
    reader: SerializedPageReader<ChunkBytes>,
    is_nullable: bool,
    rows_left: u64,
}

impl Pages {
    fn open(file: &Arc<SharedFile>, group: &RowGroupMetaData, column: usize) -> Result<Self> {
        let chunk = group.column(column);
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let (start, length) = (u64::try_from(start)?, u64::try_from(chunk.compressed_size())?);
        require(start + length <= file.bytes, "a column lies past the end of the file")?;
        let most_page_bytes =
            MAX_PAGE_BYTES.min(u64::try_from(chunk.uncompressed_size())? + SLACK_BYTES);
        let bytes = Arc::new(ChunkBytes { file: Arc::clone(file), most_page_bytes });
        Ok(Self {
            reader: SerializedPageReader::new(bytes, chunk, group.num_rows().try_into()?, None)?,
            is_nullable: chunk.column_descr().max_def_level() > 0,
            rows_left: group.num_rows().try_into()?,
        })
    }

    fn check(&mut self, page: &Page) -> Result<()> {
        let (bytes, count) = (&page.buffer()[..], u64::from(page.num_values()));
        let level_bytes = match *page {
            Page::DictionaryPage { .. } => {
                return require(
                    count <= 8 * bytes.len() as u64,
                    "a dictionary is too short for its values",
                );
            }
            Page::DataPage { .. } if !self.is_nullable => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                bytes.first_chunk().map_or(0, |length| 4 + u64::from(u32::from_le_bytes(*length)))
            }
            Page::DataPage { .. } => count.div_ceil(8),
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                u64::from(def_levels_byte_len) + u64::from(rep_levels_byte_len)
            }
        };
        require(count <= self.rows_left, "a column has more values than there are rows")?;
        self.rows_left -= count;
        let runs = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => return Ok(()),
        };
        let values = usize::try_from(level_bytes).ok().and_then(|start| bytes.get(start..));
        let rest =
            (0..runs).fold(values, |rest, _| after_deltas(rest?, count.min(MAX_DELTA_VALUES)));
        require(rest.is_some(), "a page's lengths do not fit it")
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let page = self.reader.get_next_page()?;
        match &page {
            Some(page) => self.check(page)?,
            None => require(self.rows_left == 0, "a column has fewer values than there are rows")?,
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

struct ChunkBytes {
    file: Arc<SharedFile>,
    most_page_bytes: u64,
}

impl Length for ChunkBytes {
    fn len(&self) -> u64 {
        self.file.bytes
    }
}

impl ChunkReader for ChunkBytes {
    type T = BufReader<SharedCursor>;

    /// The library asks for this at each page's header.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let header = self.file.bytes_from(start, 32)?;
        let fits = unpacked_bytes(&header).is_some_and(|bytes| bytes <= self.most_page_bytes);
        require(fits, "a page's header is damaged, or the page is over 256 MiB")?;
        let cursor = SharedCursor { file: Arc::clone(&self.file), position: start };
        Ok(BufReader::with_capacity(HEADER_BYTES, cursor))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let bytes = self.file.bytes_from(start, length as u64)?;
        require(bytes.len() == length, "a page lies past the end of the file")?;
        Ok(bytes.into())
    }
}

/// A header opens with three integers in Thrift's compact form: the page's type, unpacked size and
/// stored size.
fn unpacked_bytes(mut header: &[u8]) -> Option<u64> {
    const NEXT_INTEGER: u8 = 0x15;
    let mut integer = || {
        header = header.strip_prefix(&[NEXT_INTEGER])?;
        varint(&mut header).map(|zigzag| zigzag / 2)
    };
    let (_, unpacked, _) = (integer()?, integer()?, integer()?);
    Some(unpacked)
}

/// What follows a run of DELTA_BINARY_PACKED integers, unless it is cut short or has more than
/// `most`.
fn after_deltas(mut bytes: &[u8], most: u64) -> Option<&[u8]> {
    let mut number = || varint(&mut bytes);
    let (per_block, miniblocks, count, _first) = (number()?, number()?, number()?, number()?);
    let per_miniblock =
        per_block.checked_div(miniblocks).filter(|&values| values > 0 && count <= most)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_delta = varint(&mut bytes)?;
        let widths;
        (widths, bytes) = bytes.split_at_checked(miniblocks.try_into().ok()?)?;
        for &width in widths {
            let bits = if left == 0 { 0 } else { per_miniblock.checked_mul(width.into())? };
            bytes = bytes.get(usize::try_from(bits / 8).ok()?..)?;
            left = left.saturating_sub(per_miniblock);
        }
    }
    Some(bytes)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = 1 + bytes.iter().take(9).position(|byte| byte & 0x80 == 0)?;
    let digits;
    (digits, *bytes) = bytes.split_at(length);
    Some(digits.iter().rev().fold(0, |value, byte| (value << 7) | u64::from(byte & 0x7F)))
}

fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(ParquetError::General(otherwise.to_owned())) }
}
