//! Copies what a call's pointers lead to into its row. Any of them may be wrong.

use crate::os::{self, SMALLEST_PAGE};
use crate::runtime::{CallInProgress, Thread};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Answer, CallId, Effect, Functions, Kind, queries};
use clwhy_channel::trace::pointee::{self, LONGEST_LIST, Length, Pointee, Shape};
use clwhy_channel::trace::record::{Item, push_bytes};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// That of a `double16`.
const LONGEST_VALUE: u64 = 128;
const LONGEST_ANSWER: u64 = 256;
const LONGEST_TEXT: u64 = 8192;
const LONGEST_SOURCE: u64 = 1 << 28;
const SOURCE_HEAD: usize = 48;
const MOST_PROPERTIES: u64 = 64;

/// All that depends only on which call it is.
pub struct RecordPlan {
    pub arguments: usize,
    given: Vec<Pointee>,
    results: Vec<Pointee>,
    query_name: Option<usize>,
    pub has_facts: bool,
    /// It sends data to a device, or can tell that some has come back.
    pub moves_data: bool,
    /// It returns an object or a pointer.
    pub has_result: bool,
    /// Where a command's event goes.
    pub event: Option<usize>,
    pub blocking: Option<usize>,
    pub size: Option<usize>,
    pub region: Option<usize>,
}

impl RecordPlan {
    pub fn of(call: CallId) -> Self {
        let (results, given) = Pointee::all_of(call).partition(|it| it.is_result);
        let position = |meaning| call.spec().position(meaning);
        let named = |name| call.spec().params.iter().position(|it| it.0 == name);
        Self {
            arguments: call.spec().params.len(),
            given,
            results,
            query_name: position(Meaning::QueryName),
            has_result: matches!(call.spec().effect, Effect::Creates(_) | Effect::Pointer),
            has_facts: has_facts(call),
            moves_data: moves_data(call),
            event: position(Meaning::EventOut).filter(|_| pointee::is_command(call)),
            blocking: position(Meaning::Blocking),
            size: named("size"),
            region: named("region"),
        }
    }

    #[inline(always)]
    pub fn note_arguments(&self, call: &CallInProgress, words: &[u64], row: &mut Vec<u64>) {
        row.extend_from_slice(words);
        for pointee in self.given.iter().filter(|it| words[it.position] != 0) {
            self.note(call, pointee, words, row);
        }
    }

    #[inline(always)]
    pub fn note_results(&self, call: &CallInProgress, words: &[u64], row: &mut Vec<u64>) {
        for pointee in self.results.iter().filter(|it| words[it.position] != 0) {
            self.note(call, pointee, words, row);
        }
    }

    #[inline(always)]
    fn note(&self, call: &CallInProgress, pointee: &Pointee, words: &[u64], row: &mut Vec<u64>) {
        let (thread, position) = (call.thread, pointee.position);
        let count = |by: usize| u64::from(words[by] as u32);
        let (wanted, most) = match (pointee.length, pointee.shape) {
            (Length::Sized(by), _) => (words[by], LONGEST_VALUE),
            (Length::Bytes(length), _) => (length, length),
            (Length::Counted { by, each, most }, _) => (count(by) * each, most * each),
            (Length::Listed, _) => (listed(thread, words, position) * 8, LONGEST_LIST * 8),
            (_, Shape::Answer) => (self.answer_length(call, words, position), LONGEST_ANSWER),
            (_, Shape::Sources) => return note_sources(thread, words, position, row),
            (_, Shape::Text) => (
                text_length(thread, words[position], LONGEST_TEXT + 1),
                LONGEST_TEXT,
            ),
            _ => (
                properties_length(thread, words[position]),
                MOST_PROPERTIES * 16,
            ),
        };
        let start = words[position];
        let whole = match wanted {
            8 => thread.word(start),
            4 => thread.uint(start),
            _ => None,
        };
        match whole {
            Some(word) => row.extend([Item::header(position, wanted as usize, false), word]),
            None => note_bytes(thread, position, start, [wanted, most], row),
        }
    }

    /// The program's room may be larger, and what lies behind the answer differs from run to run.
    #[inline(always)]
    fn answer_length(&self, call: &CallInProgress, words: &[u64], position: usize) -> u64 {
        static ANSWERS: LazyLock<FxHashMap<u32, Answer>> =
            LazyLock::new(|| queries::ALL.iter().map(|it| (it.code, it.answer)).collect());
        let (room, told) = (words[position - 1], words[position + 1]);
        if room <= 4 {
            return room;
        }
        if let Some(length) = call.thread.word(told) {
            return length.min(room);
        }
        let answer = (self.query_name).and_then(|it| ANSWERS.get(&(words[it] as u32)));
        let length = match answer.map(|it| (it, it.fixed())) {
            Some((_, Some((length, _)))) => length,
            Some((Answer::Text, _)) => {
                text_length(call.thread, words[position], room.min(LONGEST_ANSWER + 1))
            }
            _ => ask_length(call, &words[..position - 1]),
        };
        length.min(room)
    }
}

fn moves_data(call: CallId) -> bool {
    use CallId::*;
    matches!(
        call.core(),
        clEnqueueWriteBuffer
            | clEnqueueWriteImage
            | clEnqueueReadBuffer
            | clEnqueueReadImage
            | clCreateBuffer
            | clCreateProgramWithIL
            | clCreateProgramWithBinary
            | clFinish
            | clWaitForEvents
            | clGetEventInfo
            | clSetEventCallback
    )
}

/// Whether more is to be found out about what the call makes.
fn has_facts(call: CallId) -> bool {
    use CallId::*;
    match call.spec().effect {
        Effect::Creates(Kind::Mem) => !matches!(
            call,
            clCreateBuffer
                | clCreateBufferWithProperties
                | clCreateBufferWithPropertiesINTEL
                | clCreateSubBuffer
        ),
        Effect::Creates(kind) => matches!(kind, Kind::Queue | Kind::Kernel),
        _ => matches!(
            call,
            clCreateKernelsInProgram | clBuildProgram | clCompileProgram
        ),
    }
}

#[inline(never)]
fn ask_length(call: &CallInProgress, question: &[u64]) -> u64 {
    // SAFETY: the driver has just answered this question.
    let length = os::keeping_errno(|| unsafe { call.driver().question(call.id, question).size() });
    length.unwrap_or(0)
}

/// How many elements the driver has put into the list at this position.
pub fn listed(thread: &Thread, words: &[u64], position: usize) -> u64 {
    let room = u64::from(words[position - 1] as u32);
    thread
        .uint(words[position + 1])
        .map_or(0, |count| count.min(room))
}

#[inline(never)]
fn note_bytes(
    thread: &Thread,
    position: usize,
    start: u64,
    [wanted, most]: [u64; 2],
    row: &mut Vec<u64>,
) {
    let header = row.len();
    row.push(0);
    let (limit, mut length) = (wanted.min(most), 0);
    while limit - length >= 8
        && let Some(word) = thread.word(start.wrapping_add(length))
    {
        row.push(word);
        length += 8;
    }
    let mut rest = [0; 8];
    if let 1..8 = limit - length
        && thread.read(
            Address(start.wrapping_add(length)),
            &mut rest[..(limit - length) as usize],
        )
    {
        row.push(u64::from_le_bytes(rest));
        length = limit;
    }
    row[header] = Item::header(position, length as usize, length < wanted);
}

/// Hands out up to `limit` bytes, in pieces that each lie in one page, while `take` says true.
/// Returns false if memory ends first.
fn each_piece(
    thread: &Thread,
    start: u64,
    limit: u64,
    mut take: impl FnMut(&[u8]) -> bool,
) -> bool {
    const PIECE: u64 = SMALLEST_PAGE / 64;
    let (mut buffer, mut done) = ([0; PIECE as usize], 0);
    while done < limit {
        let at = start.wrapping_add(done);
        let piece = &mut buffer[..(PIECE - at % PIECE).min(limit - done) as usize];
        if !thread.read(Address(at), piece) {
            return false;
        }
        done += piece.len() as u64;
        if !take(piece) {
            break;
        }
    }
    true
}

/// Without the closing zero. Where memory ends first it is one more than can be read.
#[inline(never)]
fn text_length(thread: &Thread, start: u64, limit: u64) -> u64 {
    let mut length = 0;
    let is_readable = each_piece(thread, start, limit, |piece| {
        let end = piece.iter().position(|byte| *byte == 0);
        length += end.unwrap_or(piece.len()) as u64;
        end.is_none()
    });
    length + u64::from(!is_readable)
}

/// With the closing zero.
#[inline(never)]
pub fn properties_length(thread: &Thread, start: u64) -> u64 {
    let is_key = |pair: &u64| {
        thread
            .word(start.wrapping_add(pair * 16))
            .is_some_and(|it| it != 0)
    };
    (0..MOST_PROPERTIES).take_while(is_key).count() as u64 * 16 + 8
}

/// The hash is FNV-1a, which tells in a diff that the source has changed.
#[cold]
fn note_sources(thread: &Thread, words: &[u64], position: usize, row: &mut Vec<u64>) {
    let (mut total, mut hash, mut head) = (0, 0xcbf2_9ce4_8422_2325u64, Vec::new());
    let is_readable = (0..u64::from(words[position - 1] as u32)).all(|index| {
        let element = |list: u64| thread.word(list.wrapping_add(index * 8));
        let Some(start) = element(words[position]).filter(|it| *it != 0) else {
            return false;
        };
        let stated = Some(words[position + 1])
            .filter(|it| *it != 0)
            .and_then(element);
        let left = LONGEST_SOURCE - total;
        let length = stated.filter(|it| *it != 0);
        let length = length.unwrap_or_else(|| text_length(thread, start, left));
        each_piece(thread, start, length.min(left), |piece| {
            total += piece.len() as u64;
            head.extend(piece.iter().take(SOURCE_HEAD - head.len()));
            for byte in piece {
                hash = (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
            }
            true
        })
    });
    row.extend([
        Item::header(position, 16 + head.len(), !is_readable),
        total,
        hash,
    ]);
    push_bytes(row, &head);
}
