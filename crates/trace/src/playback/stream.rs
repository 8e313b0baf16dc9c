//! Decodes the records of one stream.

use crate::objects::CallLine;
use crate::observer::{Call, Thread};
use clwhy_api::CallId;
use clwhy_channel::trace::record::{self, Fact, Malformed, read_number, read_row};
use std::rc::Rc;

/// Only callbacks nest calls, each with a driver's frames on the stack.
const DEEPEST_NESTING: usize = 4096;

#[derive(Default)]
pub struct Stream {
    bytes: Vec<u8>,
    read: usize,
    ticks: u64,
    sites: Vec<KnownSite>,
    other_rows: [Vec<u64>; record::CALL as usize],
    pub thread: Option<Rc<Thread>>,
    /// Outermost first.
    pub open: Vec<OpenCall>,
}

struct KnownSite {
    id: CallId,
    place: Rc<CallLine>,
    call: Vec<u64>,
    result: Vec<u64>,
}

pub struct OpenCall {
    pub call: Call,
    pub site: usize,
    /// On the objects that it creates.
    pub facts: Vec<Fact>,
    pub has_timed_command: bool,
}

pub enum Decoded<'a> {
    Call {
        site: usize,
        id: CallId,
        place: &'a Rc<CallLine>,
        row: &'a [u64],
    },
    Return(&'a [u64]),
    Unwind,
    Fact(Fact),
    Command {
        event: u64,
        queue: u64,
    },
    Times {
        event: u64,
        status: i32,
        times: Option<[u64; 3]>,
    },
}

impl Stream {
    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.read));
        self.bytes.extend(bytes);
    }

    pub fn is_drained(&self) -> bool {
        self.read == self.bytes.len()
    }

    /// The ticks of the next record; 0 for one that makes no sense, so that it is soon found out.
    pub fn next_ticks(&self) -> Option<u64> {
        let bytes = &mut &self.bytes[self.read..];
        let elapsed = read_number(bytes).and_then(|_| read_number(bytes));
        (!self.is_drained()).then(|| elapsed.map_or(0, |it| self.ticks.saturating_add(it)))
    }

    pub fn discard(&mut self) {
        self.read = self.bytes.len();
    }

    pub fn next_record(&mut self) -> Result<Decoded<'_>, Malformed> {
        let bytes = &mut &self.bytes[self.read..];
        let tag = read_number(bytes)?;
        self.ticks = self.ticks.saturating_add(read_number(bytes)?);
        let record = match tag {
            record::RETURN => {
                let row = &mut self.sites[self.open.last().ok_or(Malformed)?.site].result;
                read_row(row, bytes)?;
                Decoded::Return(row)
            }
            record::CALL.. => {
                let site = (tag - record::CALL) as usize;
                let KnownSite {
                    id, place, call, ..
                } = self.sites.get_mut(site).ok_or(Malformed)?;
                read_row(call, bytes)?;
                if call.len() < id.spec().params.len() || self.open.len() >= DEEPEST_NESTING {
                    return Err(Malformed);
                }
                Decoded::Call {
                    site,
                    id: *id,
                    place,
                    row: call,
                }
            }
            _ => {
                let row = &mut self.other_rows[tag as usize];
                read_row(row, bytes)?;
                match (tag, &row[..]) {
                    (record::UNWIND, []) => Decoded::Unwind,
                    (record::FACT, row) => Decoded::Fact(Fact::from_row(row).ok_or(Malformed)?),
                    (record::COMMAND, &[event, queue]) => Decoded::Command { event, queue },
                    (record::TIMES, &[event, status, ref times @ ..]) => Decoded::Times {
                        event,
                        status: status as i32,
                        times: times.try_into().ok(),
                    },
                    _ => return Err(Malformed),
                }
            }
        };
        self.read = self.bytes.len() - bytes.len();
        Ok(record)
    }

    pub fn set_site(
        &mut self,
        number: usize,
        id: CallId,
        place: Rc<CallLine>,
    ) -> Result<(), Malformed> {
        let site = KnownSite {
            id,
            place,
            call: Vec::new(),
            result: Vec::new(),
        };
        if number == self.sites.len() && number < record::MOST_SITES {
            self.sites.push(site);
        } else {
            *self.sites.get_mut(number).ok_or(Malformed)? = site;
        }
        Ok(())
    }
}
