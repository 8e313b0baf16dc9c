//! Changes that leave an input well-formed, so that it gets past the parser to what uses it.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

const ODD_TEXTS: [&str; 8] = [
    "\x1b[2J", "\r", "\n", "\t", "\u{9b}", "\u{202e}", "\u{301}", "漢",
];

/// The body of a `fuzz_mutator!`. Now and then, or if `change` gives up, any bytes are changed.
pub fn mostly(
    change: impl FnOnce(&[u8], &mut Rng) -> Option<Vec<u8>>,
    data: &mut [u8],
    size: usize,
    most: usize,
    seed: u32,
) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let changed = (rng.u8(..16) > 0).then(|| change(&data[..size], &mut rng));
    match changed.flatten().filter(|it| it.len() <= most) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(data, size, most),
    }
}

pub fn bytes(bytes: &mut Vec<u8>) {
    let (size, most) = (bytes.len(), bytes.len() + 64);
    bytes.resize(most, 0);
    let size = fuzzer_mutate(bytes, size, most);
    bytes.truncate(size);
}

/// Of any magnitude, and often the largest of its width.
pub fn number(rng: &mut Rng) -> u64 {
    let bits = if rng.bool() { u64::MAX } else { rng.u64(..) };
    bits.unbounded_shr(rng.u32(..=8) * 8)
}

/// Drops, repeats or moves one element, or else gives one for the caller to change.
pub fn list<'a, T: Clone>(list: &'a mut Vec<T>, rng: &mut Rng) -> Option<&'a mut T> {
    let (one, other) = (rng.choice(0..list.len())?, rng.usize(..list.len()));
    match rng.u8(..16) {
        0 => drop(list.remove(one)),
        1 => list.insert(other, list[one].clone()),
        2 => list.swap(one, other),
        _ => return list.get_mut(one),
    }
    None
}

pub fn json(value: &mut Value, rng: &mut Rng) -> Option<()> {
    match value {
        Value::Array(items) => json(list(items, rng)?, rng)?,
        Value::Object(members) if rng.u8(..32) == 0 => members.retain(|_, _| rng.u8(..4) > 0),
        Value::Object(members) => {
            // A list has more in it to change.
            let nested = rng.bool();
            let values = members.values_mut().filter(|it| !nested || it.is_array());
            json(rng.choice(Vec::from_iter(values))?, rng)?;
        }
        Value::String(text) if rng.bool() => {
            let odd = rng.choice(ODD_TEXTS)?.repeat(1 << rng.u8(..4).pow(2));
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &odd);
        }
        Value::String(text) => {
            let mut changed = std::mem::take(text).into_bytes();
            bytes(&mut changed);
            *text = String::from_utf8_lossy(&changed).into_owned();
        }
        Value::Bool(answer) => *answer ^= true,
        Value::Number(_) | Value::Null => *value = number(rng).into(),
    }
    Some(())
}
