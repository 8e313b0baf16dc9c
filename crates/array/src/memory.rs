//! Getting memory that really exists, or a shortage with its figures.

mod fit;
mod host;

pub use fit::fit;
pub use host::has_slack;

use crate::cl::{Batch, Buffer, Pinned, Queue};
use crate::error::{Error, Memory, Result, Shortage};
use crate::fill::fill;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The bytes that the library holds on each device. Drivers that page would let them exceed it.
static HELD: Mutex<BTreeMap<usize, u64>> = Mutex::new(BTreeMap::new());

/// Every value behind a lock here is whole between any two statements, so a panic spoils none.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A buffer whose memory is committed and zero.
#[derive(Debug)]
pub struct Committed {
    buffer: Buffer,
    _charge: Charge,
}

#[derive(Debug)]
struct Charge {
    device: usize,
    bytes: u64,
}

impl Charge {
    fn new(queue: &Queue, bytes: u64) -> Result<Self> {
        let device = queue.device.id;
        let mut all = lock(&HELD);
        let held = all.entry(device).or_default();
        let available = queue.device.memory.saturating_sub(*held);
        if bytes > available {
            return Err(Shortage::new(Memory::Device, bytes, available).into());
        }
        *held += bytes;
        Ok(Self { device, bytes })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        *lock(&HELD).entry(self.device).or_default() -= self.bytes;
    }
}

/// Refuses at once what cannot fit, without filling the device to find out.
pub fn admit(queue: &Queue, bytes: usize) -> Result<()> {
    let on_device = Charge::new(queue, bytes as u64).map(drop);
    let on_host = match queue.device.shares_host_memory {
        true => host::admit(bytes),
        false => Ok(()),
    };
    match (on_device, on_host) {
        (Err(Error::Exhausted(device)), Err(Error::Exhausted(host)))
            if host.available < device.available =>
        {
            Err(host.into())
        }
        (on_device, on_host) => on_device.and(on_host),
    }
}

impl Committed {
    pub fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        let charge = Charge::new(queue, bytes as u64)?;
        let commit = || {
            let buffer = Buffer::new(queue, bytes)?;
            // A GPU's driver allocates at the first use, and the system gives a CPU's each page then.
            let mut batch = Batch::new(queue);
            let zero = &[0; 4][..1 << bytes.trailing_zeros().min(2)];
            fill(&mut batch, &buffer, 0..bytes, zero)?;
            batch.wait().map(|()| buffer)
        };
        let buffer = match queue.device.shares_host_memory {
            true => host::take(bytes, commit)?,
            false => commit()?,
        };
        Ok(Self {
            buffer,
            _charge: charge,
        })
    }

    /// One buffer of `len` elements for each size, or none.
    pub fn set(queue: &Queue, len: usize, sizes: &[usize]) -> Result<Vec<Self>> {
        all_or_none(len, sizes, |bytes| Self::new(queue, bytes))
    }
}

impl Deref for Committed {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

/// One block of pinned memory of `len` elements for each size, or none.
pub fn pinned_set(queue: &Arc<Queue>, len: usize, sizes: &[usize]) -> Result<Vec<Pinned>> {
    let pin = |bytes| host::take(bytes, || Pinned::new(queue, bytes));
    all_or_none(len, sizes, pin)
}

fn all_or_none<T>(len: usize, sizes: &[usize], get: impl Fn(usize) -> Result<T>) -> Result<Vec<T>> {
    let bytes = |sizes: &[usize]| sizes.iter().map(|size| (len * size) as u64).sum();
    let each = sizes.iter().enumerate().map(|(number, size)| {
        get(len * size).map_err(|error| error.with_bytes(bytes(sizes), bytes(&sizes[..number])))
    });
    each.collect()
}

/// Zeroed host memory, or a shortage where `vec!` would abort or get the process killed.
pub fn zeroed<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = len * size_of::<T>();
    host::take(bytes, || {
        let mut values = Vec::new();
        let shortage = |_| Shortage::new(Memory::Host, bytes as u64, 0);
        values.try_reserve_exact(len).map_err(shortage)?;
        values.resize(len, T::zeroed());
        Ok(values)
    })
}

/// For lists that grow with an array, where `Vec::push` would abort.
pub fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    let bytes = size_of_val(&list[..]) as u64;
    let shortage = |_| Shortage::new(Memory::Host, bytes + size_of::<T>() as u64, bytes);
    list.try_reserve(1).map_err(shortage)?;
    list.push(item);
    Ok(())
}

type Hook<'a> = Box<dyn FnMut(&Shortage) -> bool + 'a>;

/// The caller's function that frees memory.
#[derive(Default)]
pub struct Reclaim<'a>(Option<Hook<'a>>);

impl<'a> Reclaim<'a> {
    /// A function that keeps claiming success without effect must not hang the program.
    const MOST_FUTILE_TRIES: u32 = 100;

    pub fn new(hook: impl FnMut(&Shortage) -> bool + 'a) -> Self {
        Self(Some(Box::new(hook)))
    }

    /// Repeats an attempt that changes nothing when it fails, for as long as memory is freed.
    pub fn retry<T>(&mut self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (mut best, mut futile) = (0, 0);
        loop {
            let result = attempt();
            let (Err(Error::Exhausted(shortage)), Some(hook)) = (&result, &mut self.0) else {
                return result;
            };
            let has_gained = shortage.available > best;
            futile = if has_gained { 0 } else { futile + 1 };
            best = best.max(shortage.available);
            if futile > Self::MOST_FUTILE_TRIES || !hook(shortage) {
                return result;
            }
        }
    }
}
