//! Sorts the rows of a text dump into platforms and devices.

use super::candidates::{Candidate, Candidates, left_out};
use super::cells::{self, is_closed, is_little_endian, item_sizes, value, whole};
use super::labels::Field;
use super::rows::Row;
use super::spelling::{self, NoValue, Parsed};
use super::{ReadError, Reading, check_count};
use crate::profile::property::Property;
use crate::profile::{Device, Value};
use clwhy_api::queries::*;
use std::rc::Rc;

pub fn read(rows: &[Row]) -> Result<Reading, ReadError> {
    let mut reader = TextReader::default();
    let mut rest = rows;
    while let [row, tail @ ..] = rest {
        let is_part = |next: &&Row| match row.field {
            Field::Flags(..) => matches!(next.field, Field::Flag(_)),
            Field::ItemSize => matches!(next.field, Field::ItemSize),
            _ => false,
        };
        let (parts, tail) = tail.split_at(tail.iter().take_while(is_part).count());
        reader.take(row, parts, tail.is_empty())?;
        rest = tail;
    }
    reader.close_device()?;
    reader.candidates.miss_devices(None, reader.awaited);
    reader.candidates.finish()
}

#[derive(Default)]
struct TextReader {
    candidates: Candidates,
    /// The platforms listed at the top, until each one's devices begin.
    listed: Vec<Device>,
    /// The platform whose rows are being read.
    incoming: Option<Device>,
    /// It has come right after another platform.
    is_one_of_several: bool,
    /// The platform of the devices being read.
    platform: Rc<Device>,
    device: Option<Candidate>,
    tag: Option<String>,
    /// How many devices the last count announced that have not come yet.
    awaited: u64,
    is_offline: bool,
}

impl TextReader {
    /// `parts` are the rows that belong to `row`, such as the flags under a heading.
    fn take(&mut self, row: &Row, parts: &[Row], is_last: bool) -> Result<(), ReadError> {
        if row.tag.is_some() && row.tag != self.tag {
            self.close_device()?;
            self.tag.clone_from(&row.tag);
        }
        if let Some(name) = cells::kept_though_wrapped(row).map(Property::name) {
            let text = format!(
                "{name} may be cut short; if the next line is the rest of it, join the two"
            );
            self.candidates.note(Some(row.line), text);
        }
        match row.field {
            Field::Property(code) => self.put(row, code, value(row, code, is_last))?,
            Field::Vague(code) => self.put_vague(row, code)?,
            Field::Flags(code, _) => self.put(row, code, cells::flags(row, code, parts))?,
            Field::Numbers(codes) => {
                let numbers =
                    whole(row).and_then(|text| spelling::numbers(&text.replace('.', " ")));
                for (index, &code) in codes.iter().enumerate() {
                    let value = match &numbers {
                        Ok(numbers) if numbers.len() == codes.len() => {
                            Ok(Value::Number(numbers[index]))
                        }
                        Ok(_) => Err(NoValue::Garbled),
                        Err(unread) => Err(*unread),
                    };
                    self.put(row, code, value)?;
                }
            }
            Field::AddressBits => {
                let (bits, order) = row.value.split_once(',').unwrap_or((&row.value, ""));
                let bits = whole(row).and_then(|_| spelling::number(bits));
                self.put(row, CL_DEVICE_ADDRESS_BITS, bits.map(Value::Number))?;
                self.put(row, CL_DEVICE_ENDIAN_LITTLE, is_little_endian(order))?;
            }
            Field::Endianness => {
                self.put(row, CL_DEVICE_ENDIAN_LITTLE, is_little_endian(&row.value))?
            }
            Field::ItemSize => {
                self.put(row, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes(row, parts))?
            }
            Field::PlatformCount => {
                if let Ok(count) = spelling::number(&row.value) {
                    self.close_platform(row)?;
                    (self.listed, self.incoming, self.platform) = Default::default();
                    self.candidates.announce_platforms(row.line, count);
                }
            }
            Field::DeviceCount | Field::TypeCount => {
                if let Ok(count) = spelling::number(&row.value) {
                    if matches!(row.field, Field::DeviceCount) {
                        self.close_platform(row)?;
                        self.candidates.meet_platform();
                    }
                    self.settle_platform(row);
                    self.awaited = self.awaited.saturating_add(count);
                }
            }
            Field::OfflineDevices => {
                self.close_platform(row)?;
                self.is_offline = true;
            }
            Field::PlatformNames => {
                // CapsBasic shows the devices of one platform only.
                self.candidates.announce_platforms(row.line, 0);
                if let Some(name) = cells::selected_platform(&row.value) {
                    self.put(row, CL_PLATFORM_NAME, Ok(name))?;
                }
            }
            Field::TypeHeading(kind) => {
                self.close_device()?;
                self.put(row, CL_DEVICE_TYPE, Ok(Value::flags(kind)))?;
            }
            Field::Heading(_) | Field::Flag(_) | Field::Unkept => {}
        }
        Ok(())
    }

    fn put(&mut self, row: &Row, code: u32, value: Parsed) -> Result<(), ReadError> {
        let Some(property) = Property::of(code) else {
            return Ok(());
        };
        if property.is_of_platform() {
            if value == Err(NoValue::Wrapped) {
                let text = left_out(property, &row.value, NoValue::Wrapped);
                self.candidates.note(Some(row.line), text);
            }
            return value.map_or(Ok(()), |value| self.put_on_platform(row, code, value));
        }
        if self.is_offline {
            return Ok(());
        }
        // A dump that was shortened may have lost the row that begins a device. A second answer to
        // one question still shows that the rows are another's.
        let is_of_another = |it: &Candidate| match (code, it.device.get(code)) {
            (CL_DEVICE_NAME, _) => it.device.values.keys().any(|&code| code != CL_DEVICE_TYPE),
            (CL_DEVICE_TYPE, Some(_)) => value.is_ok() && it.device.values.len() > 2,
            (_, Some(old)) => value.as_ref().is_ok_and(|new| new != old),
            (_, None) => false,
        };
        if self.device.as_ref().is_some_and(is_of_another) {
            self.close_device()?;
        }
        if self.device.is_none() {
            self.settle_platform(row);
            let is_first_row = matches!(code, CL_DEVICE_NAME | CL_DEVICE_TYPE);
            let is_announced = is_first_row && self.awaited > 0;
            self.awaited -= u64::from(is_announced);
            let platform = self.platform.clone();
            let candidate = Candidate::new(row.line, platform, is_announced);
            self.device.insert(candidate).is_quoted = row.is_quoted;
        }
        if let Some(candidate) = &mut self.device {
            candidate.put(property, row.line, &row.value, value);
            candidate.open_row = (row.is_open && !is_closed(row)).then_some((property, row.line));
            candidate.device.may_have_more_extensions |=
                code == CL_DEVICE_EXTENSIONS && row.may_go_on;
        }
        Ok(())
    }

    fn put_vague(&mut self, row: &Row, code: u32) -> Result<(), ReadError> {
        if let Some((candidate, property)) = self.device.as_mut().zip(Property::of(code))
            && candidate.device.values.len() > 1
            && candidate.device.get(code).is_none()
        {
            candidate.put(property, row.line, &row.value, value(row, code, false));
            candidate.open_row = row.is_open.then_some((property, row.line));
            // The extensions are the last row of AMD's clinfo.
            if code == CL_DEVICE_EXTENSIONS {
                candidate.device.may_have_more_extensions = row.may_go_on;
                self.close_device()?;
            }
        }
        Ok(())
    }

    fn put_on_platform(&mut self, row: &Row, code: u32, value: Value) -> Result<(), ReadError> {
        self.close_platform(row)?;
        let is_another = |platform: &mut Device| platform.get(code).is_some();
        self.is_one_of_several &= self.incoming.is_some();
        if let Some(platform) = self.incoming.take_if(is_another) {
            self.is_one_of_several = true;
            check_count(self.listed.len())?;
            self.listed.push(platform);
        }
        let platform = self.incoming.get_or_insert_default();
        platform.values.insert(code, value);
        Ok(())
    }

    /// A name alone above the devices stands for the first listed platform of that name.
    fn settle_platform(&mut self, row: &Row) {
        let Some(incoming) = self.incoming.take() else {
            return;
        };
        let is_meant = |listed: &Device| {
            incoming.values.len() == 1
                && listed.get(CL_PLATFORM_NAME) == incoming.get(CL_PLATFORM_NAME)
        };
        let is_heading =
            incoming.values.len() == 1 && self.listed.iter().any(|it| it.values.len() > 1);
        self.platform = match self.listed.iter().position(is_meant) {
            Some(index) => self.listed.remove(index).into(),
            None if self.is_one_of_several && !is_heading => {
                let text = "the platforms are left out: several are listed, and the dump does not say which has the devices from here on";
                self.candidates.note(Some(row.line), text.into());
                Rc::default()
            }
            None => incoming.into(),
        };
    }

    fn close_device(&mut self) -> Result<(), ReadError> {
        let device = self.device.take();
        device.map_or(Ok(()), |it| self.candidates.add(it))
    }

    fn close_platform(&mut self, row: &Row) -> Result<(), ReadError> {
        self.is_offline = false;
        self.candidates
            .miss_devices(Some(row.line), std::mem::take(&mut self.awaited));
        self.close_device()
    }
}
