//! Traces of any calls with any arguments. Changing the bytes of a stored trace hardly ever turns
//! one function's record into another's, so here the input is a script for writing one.
#![no_main]

use clwhy_api::CallId;
use clwhy_api::queries::ALL as QUERIES;
use clwhy_channel::trace::pointee::Pointee;
use clwhy_channel::trace::record::{self, Fact, Item, Parameter};
use clwhy_trace::file::{self, Chunk, Remark};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut writer = Writer {
        script: Unstructured::new(script),
        bytes: Vec::new(),
        last: Default::default(),
    };
    let _ = writer.all();
    let (number, name, bytes) = (1, String::new(), writer.bytes);
    let round = |time| Chunk::Round {
        ticks: time,
        nanoseconds: time,
    };
    let process = Chunk::Remark(Remark::Process {
        number,
        pid: 1,
        name,
    });
    let records = Chunk::Records {
        process: number,
        stream: 0,
        bytes,
    };
    let mut stored = Vec::new();
    file::write_signature(&mut stored).unwrap();
    for chunk in [round(0), round(1), process, records] {
        chunk.write_to(&mut stored).unwrap();
    }
    clwhy_fuzz::show::trace(&stored).unwrap();
});

struct Writer<'a> {
    script: Unstructured<'a>,
    bytes: Vec<u8>,
    /// By tag.
    last: [Vec<u64>; record::CALL as usize + 1],
}

impl Writer<'_> {
    fn all(&mut self) -> Result<()> {
        let name = self.script.arbitrary()?;
        self.fact(Fact::Thread { name })?;
        while !self.script.is_empty() {
            self.call()?;
        }
        Ok(())
    }

    fn call(&mut self) -> Result<()> {
        let id = *self.script.choose(CallId::ALL)?;
        let (call, arguments) = (id.name().into(), id.spec().params.len() as u8);
        self.fact(Fact::Site {
            number: 0,
            call,
            arguments,
            stack: 0,
        })?;
        for tag in [record::CALL, record::RETURN] {
            self.last[tag as usize].clear();
        }
        let given = [self.words(arguments)?, self.items(id, false)?].concat();
        self.record(record::CALL, &given)?;
        self.meanwhile()?;
        let outcome = record::outcome(Some(self.word()? as i32));
        let returned = [vec![outcome, self.word()?], self.items(id, true)?].concat();
        self.record(record::RETURN, &returned)
    }

    fn meanwhile(&mut self) -> Result<()> {
        let (kind, first): (u8, _) = (self.script.arbitrary()?, self.word()?);
        let fact = match kind % 8 {
            1 => {
                return self
                    .words(2)
                    .and_then(|it| self.record(record::COMMAND, &it));
            }
            2 => return self.words(5).and_then(|it| self.record(record::TIMES, &it)),
            3 => Fact::Image {
                bytes: first,
                pixel_size: self.word()?,
            },
            4 => Fact::Queue {
                device: first,
                device_name: self.script.arbitrary()?,
                in_order: kind > 8,
            },
            5 => {
                let (name, value_type): (String, _) = self.script.arbitrary()?;
                let parameters = vec![Parameter {
                    name: name.clone(),
                    value_type,
                }];
                Fact::Kernel {
                    handle: first,
                    name,
                    parameters,
                }
            }
            _ => return Ok(()),
        };
        self.fact(fact)
    }

    /// Mostly small, so that calls share their handles.
    fn word(&mut self) -> Result<u64> {
        Ok(match self.script.arbitrary::<u8>()? {
            byte @ ..192 => u64::from(byte % 4),
            192..208 => self.script.choose(QUERIES)?.code.into(),
            byte @ 208..240 => u64::MAX >> (byte % 32 * 2),
            240.. => self.script.arbitrary()?,
        })
    }

    fn words(&mut self, count: u8) -> Result<Vec<u64>> {
        (0..count).map(|_| self.word()).collect()
    }

    fn items(&mut self, id: CallId, are_results: bool) -> Result<Vec<u64>> {
        let mut row = Vec::new();
        for pointee in Pointee::all_of(id).filter(|it| it.is_result == are_results) {
            let byte: u8 = self.script.arbitrary()?;
            let (length, is_partial) = (byte % 128, byte >= 128);
            row.push(Item::header(pointee.position, length.into(), is_partial));
            row.extend(self.words(length.div_ceil(8))?);
        }
        Ok(row)
    }

    fn fact(&mut self, fact: Fact) -> Result<()> {
        (fact.to_row()).map_or(Ok(()), |row| self.record(record::FACT, &row))
    }

    fn record(&mut self, tag: u64, row: &[u64]) -> Result<()> {
        let ticks = self.word()?;
        let put = &mut |byte| self.bytes.push(byte);
        record::write_number(tag, put);
        record::write_number(ticks, put);
        record::write_row(&mut self.last[tag as usize], row, put);
        Ok(())
    }
}
