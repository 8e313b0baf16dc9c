//! Typed reads of the program's memory. Any pointer may be wrong, so each read can fail.

use crate::geometry::Span;
use clwhy_api::{Address, Handle};

/// Text is read in pieces that never cross into the next page, which may not exist.
const TEXT_PIECE: u64 = 256;
const MAX_TEXT: u64 = 1 << 28;
/// No list of properties comes near this; one that does has no end.
const MAX_PROPERTIES: u64 = 64;

/// The program's memory.
pub trait ProgramMemory {
    /// Copies memory that the driver will read too, or returns false where there is none.
    /// To be quick, it may trust that memory which was there before still is.
    fn read(&self, from: Address, into: &mut [u8]) -> bool;

    /// [`Self::read`], for one word.
    fn word(&self, at: Address) -> Option<u64>;

    /// [`Self::read`], for a few words.
    fn read_words(&self, from: Address, into: &mut [u64]) -> bool {
        let mut places = (0..).step_by(8).zip(into);
        places.all(|(offset, word)| {
            self.word(from.offset(offset))
                .map(|it| *word = it)
                .is_some()
        })
    }

    /// A hash of bytes that [`Self::read`] could copy, and that lie in one page.
    fn hash(&self, from: Address, length: usize) -> Option<u64>;

    /// Whether there is memory here now. Ask this before reading what the driver would not.
    fn is_mapped(&self, address: Address) -> bool;
}

impl dyn ProgramMemory + '_ {
    pub(crate) fn uint(&self, at: Address) -> Option<u32> {
        let mut bytes = [0; 4];
        self.read(at, &mut bytes).then(|| u32::from_ne_bytes(bytes))
    }

    pub(crate) fn element(&self, array: Address, index: u64) -> Option<u64> {
        self.word(array.offset(index.wrapping_mul(8)))
    }

    /// The first `count` words of an array, or as many of them as can be read.
    pub fn words(&self, array: Address, count: u64) -> impl Iterator<Item = u64> {
        (0..count).map_while(move |index| self.element(array, index))
    }

    pub(crate) fn handles(&self, array: Address, count: u32) -> impl Iterator<Item = Handle> {
        self.words(array, count.into()).map(Handle)
    }

    pub(crate) fn triple(&self, at: Address) -> Option<[u64; 3]> {
        let mut triple = [0; 3];
        self.read_words(at, &mut triple).then_some(triple)
    }

    /// A `cl_buffer_region`.
    pub(crate) fn span(&self, at: Address) -> Option<Span> {
        Some(Span::new(self.word(at)?, self.element(at, 1)?))
    }

    /// Up to `limit` bytes, ending early where memory does.
    pub fn bytes(&self, start: Address, limit: u64) -> Vec<u8> {
        self.read_until(start, limit, |_| None)
    }

    /// None unless all of them can be read.
    pub fn all_bytes(&self, start: Address, size: u64) -> Option<Vec<u8>> {
        Some(self.bytes(start, size)).filter(|it| it.len() as u64 == size)
    }

    /// The bytes before the closing zero, or before memory ends.
    pub fn c_string(&self, start: Address) -> Vec<u8> {
        self.c_string_within(start, MAX_TEXT)
    }

    pub(crate) fn c_string_within(&self, start: Address, limit: u64) -> Vec<u8> {
        self.read_until(start, limit, |piece| piece.iter().position(|b| *b == 0))
    }

    pub(crate) fn text(&self, start: Address) -> String {
        String::from_utf8_lossy(&self.c_string(start)).into_owned()
    }

    fn read_until(&self, start: Address, limit: u64, end: fn(&[u8]) -> Option<usize>) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut buffer = [0; TEXT_PIECE as usize];
        loop {
            let at = start.offset(bytes.len() as u64);
            let left = limit.min(MAX_TEXT) - bytes.len() as u64;
            let piece = &mut buffer[..left.min(TEXT_PIECE - at.0 % TEXT_PIECE) as usize];
            if piece.is_empty() || !self.read(at, piece) || bytes.try_reserve(piece.len()).is_err()
            {
                return bytes;
            }
            let end = end(piece);
            bytes.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return bytes;
            }
        }
    }

    /// The keys and values of a list that a zero key ends.
    pub(crate) fn properties(&self, list: Address) -> impl Iterator<Item = (u64, u64)> {
        (0..MAX_PROPERTIES).map_while(move |pair| {
            let key = self.element(list, 2 * pair).filter(|key| *key != 0)?;
            Some((key, self.element(list, 2 * pair + 1)?))
        })
    }

    pub(crate) fn property(&self, list: Address, wanted: u64) -> Option<u64> {
        let found = self.properties(list).find(|(key, _)| *key == wanted);
        found.map(|(_, value)| value)
    }
}
