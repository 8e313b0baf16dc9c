//! A debug register that notes which instructions of this thread touch a word. Each hit is an
//! exception, which the probe's handler takes.

use super::modules::{is_ours, modules};
use super::{c_library, imports, is_debugged};
use crate::arch;
use clwhy_model::lock;
use clwhy_sys::win32::module_name;
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::GetCurrentThread;

/// An exception takes microseconds, so a word that is used again and again is given up on.
const MOST_HITS: u32 = 64;

struct Watch {
    address: u64,
    size: u64,
    /// The libraries whose string functions read beyond their strings.
    overreaders: Vec<Range<u64>>,
    hit: Option<u64>,
    hits: u32,
}

/// What a thread's four registers watch.
type Registers = Mutex<[Option<Watch>; 4]>;

arch::thread_variable!(fn with_registers("clwhy_watches": Cell<Option<Arc<Registers>>>));

fn own_registers() -> Option<Arc<Registers>> {
    with_registers(|place| {
        let registers = place.take();
        place.set(registers.clone());
        registers
    })
}

#[repr(align(16))]
struct Aligned(CONTEXT);

fn debug_context() -> Aligned {
    Aligned(CONTEXT {
        ContextFlags: CONTEXT_DEBUG_REGISTERS_AMD64,
        ..CONTEXT::default()
    })
}

fn encode(watches: &[Option<Watch>; 4], context: &mut CONTEXT) {
    const READS_AND_WRITES: u64 = 0b11;
    let addresses = [
        &mut context.Dr0,
        &mut context.Dr1,
        &mut context.Dr2,
        &mut context.Dr3,
    ];
    (context.Dr6, context.Dr7) = (0, 0);
    for (index, (watch, address)) in watches.iter().zip(addresses).enumerate() {
        if let Some(watch) = watch.as_ref().filter(|it| it.hits < MOST_HITS) {
            let length = [0b00, 0b01, 0b11, 0b10][watch.size.ilog2() as usize];
            *address = watch.address;
            context.Dr7 |= 1 << (2 * index) | (length << 2 | READS_AND_WRITES) << (16 + 4 * index);
        }
    }
}

/// Into the calling thread's registers.
fn load(watches: &[Option<Watch>; 4]) -> bool {
    let mut context = debug_context();
    encode(watches, &mut context.0);
    // SAFETY: only the debug registers are set, which no code of this thread's depends on.
    unsafe { SetThreadContext(GetCurrentThread(), &raw const context.0) != 0 }
}

/// False if the exception is no hit of the probe's.
fn take(context: &mut CONTEXT) -> bool {
    let Some(registers) = own_registers().filter(|_| context.Dr6 & 0b1111 != 0) else {
        return false;
    };
    // The watched word may lie in a frame that has gone, where the probe's own now are.
    let Ok(mut watches) = registers.try_lock() else {
        context.Dr6 = 0;
        return true;
    };
    for (index, watch) in watches.iter_mut().enumerate() {
        if let Some(watch) = watch.as_mut().filter(|_| context.Dr6 >> index & 1 != 0) {
            let counts = !watch.overreaders.iter().any(|it| it.contains(&context.Rip));
            watch.hit = watch.hit.or(counts.then_some(context.Rip));
            watch.hits += 1;
        }
    }
    encode(&watches, context);
    true
}

fn overreaders() -> Vec<Range<u64>> {
    let mut modules = modules();
    modules.retain(|module| {
        let name = module_name(&module.path);
        let imports_any = || {
            // SAFETY: the executable stays loaded.
            unsafe { imports::of(module) }
                .iter()
                .any(|it| it.name == "_initterm")
        };
        c_library::NAMES.contains(&&*name)
            || ["vcruntime", "ntdll", "kernelbase"].iter().any(|it| name.starts_with(it))
            || is_ours(module.bias as usize)
            // Its C library is linked in.
            || name.ends_with(".exe") && !imports_any()
    });
    modules.into_iter().map(|it| it.addresses).collect()
}

pub struct HardwareWatchpoint(Arc<Registers>, usize);

impl HardwareWatchpoint {
    /// `size` is 1, 2, 4 or 8, and divides `address`. None if all registers are taken, or they are
    /// not the probe's to use, in which case `refused` is called.
    pub fn new(address: u64, size: u64, is_inner: bool, refused: impl Fn()) -> Option<Self> {
        let are_unused = || {
            let mut context = debug_context();
            // SAFETY: the record is aligned, and asks only for the debug registers.
            unsafe {
                GetThreadContext(GetCurrentThread(), &raw mut context.0) != 0
                    && context.0.Dr7 & 0xff == 0
            }
        };
        // A debugger would stop at each hit.
        if is_debugged() || own_registers().is_none() && !are_unused() {
            refused();
            return None;
        }
        super::exceptions::on_hit(take);
        let registers = own_registers().unwrap_or_default();
        with_registers(|place| place.set(Some(registers.clone())));
        let overreaders = if is_inner { Vec::new() } else { overreaders() };
        let mut watches = lock(&registers);
        let index = watches.iter().position(Option::is_none)?;
        watches[index] = Some(Watch {
            address,
            size,
            overreaders,
            hit: None,
            hits: 0,
        });
        if !load(&watches) {
            watches[index] = None;
            refused();
            return None;
        }
        drop(watches);
        Some(Self(registers, index))
    }
}

impl clwhy_model::Watchpoint for HardwareWatchpoint {
    fn take_hit(&mut self) -> Option<u64> {
        lock(&self.0)[self.1].as_mut()?.hit.take()
    }
}

impl Drop for HardwareWatchpoint {
    /// Another thread's register is cleared at its next hit.
    fn drop(&mut self) {
        let mut watches = lock(&self.0);
        watches[self.1] = None;
        if own_registers().is_some_and(|own| Arc::ptr_eq(&own, &self.0)) {
            load(&watches);
        }
    }
}
