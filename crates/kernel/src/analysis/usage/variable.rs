//! What is known of the contents of a private variable.

use super::value::Value;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Variable {
    /// Size and value, by offset.
    pub parts: BTreeMap<i64, (u64, Value)>,
    /// Its address is used for more than loading and storing it.
    pub exposed: bool,
}

impl Variable {
    pub fn load(&self, offset: i64, size: u64) -> Option<Value> {
        let (start, (length, value)) = self.parts.range(..=offset).next_back()?;
        let within = offset.abs_diff(*start).saturating_add(size) <= *length;
        (within && (size == *length || matches!(value, Value::Input(_)))).then_some(*value)
    }

    /// Depends on each part that begins within these bytes, as a struct does on its fields.
    pub fn load_any(&self, offset: i64, size: u64) -> Value {
        let end = offset.saturating_add_unsigned(size);
        let parts = self.parts.range(offset..end).map(|(_, (_, part))| *part);
        parts.fold(Value::Unknown, |all, part| Value::derived(&[all, part]))
    }

    pub fn store(&mut self, bytes: Option<(i64, u64)>, value: Value) {
        let Some((offset, size)) = bytes else {
            return self.parts.clear();
        };
        let end = offset.saturating_add_unsigned(size);
        while let Some((&start, (length, _))) = self.parts.range(..end).next_back()
            && start.saturating_add_unsigned(*length) > offset
        {
            self.parts.remove(&start);
        }
        self.parts.insert(offset, (size, value));
    }
}
