//! Decodes the records of one stream.

use crate::objects::CallLine;
use crate::observer::{Call, Thread};
use clwhy_api::CallId;
use clwhy_channel::trace::record::{self, Fact, Malformed, read_number, read_row};
use std::rc::Rc;

#[derive(Default)]
pub struct Stream {
    bytes: Vec<u8>,
    read: usize,
    /// Of the latest record.
    pub ticks: u64,
    pub sites: Vec<KnownSite>,
    other_rows: [Vec<u64>; record::CALL as usize],
    pub thread: Option<Rc<Thread>>,
    /// Outermost first.
    pub open: Vec<OpenCall>,
    /// Of the findings at its next call.
    pub marks: Vec<u64>,
}

pub struct KnownSite {
    pub id: CallId,
    pub place: Rc<CallLine>,
    call: Vec<u64>,
    result: Vec<u64>,
}

pub struct OpenCall {
    pub call: Call,
    pub site: usize,
    /// On the objects that it creates.
    pub facts: Vec<Fact>,
    pub has_timed_command: bool,
    /// When it went on to the driver.
    pub passed_on: u64,
}

impl Stream {
    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.read));
        self.bytes.extend(bytes);
    }

    /// The ticks of the next record; 0 for one that makes no sense, so that it is soon found out.
    pub fn next_ticks(&self) -> Option<u64> {
        let bytes = &mut &self.bytes[self.read..];
        let elapsed = read_number(bytes).and_then(|_| read_number(bytes));
        (self.read < self.bytes.len())
            .then(|| elapsed.map_or(0, |it| self.ticks.saturating_add(it)))
    }

    pub fn discard(&mut self) {
        self.read = self.bytes.len();
    }

    /// Its tag and its row.
    pub fn next_record(&mut self) -> Result<(u64, &[u64]), Malformed> {
        let bytes = &mut &self.bytes[self.read..];
        let tag = read_number(bytes)?;
        self.ticks = self.ticks.saturating_add(read_number(bytes)?);
        let row = match tag {
            record::RETURN => &mut self.sites[self.open.last().ok_or(Malformed)?.site].result,
            record::CALL.. => {
                let site = self.sites.get_mut((tag - record::CALL) as usize);
                &mut site.ok_or(Malformed)?.call
            }
            _ => &mut self.other_rows[tag as usize],
        };
        read_row(row, bytes)?;
        self.read = self.bytes.len() - bytes.len();
        Ok((tag, row))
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
