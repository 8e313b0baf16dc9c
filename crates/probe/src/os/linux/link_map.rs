//! Changes what the dynamic linker has bound, where an export of the probe's cannot do the job.

use crate::arch::ADDRESS_RELOCATIONS;
use crate::os::keeping_errno;
use crate::os::pages::page_size;
use libc::{Elf64_Sym, c_char, c_void};
use rustix::mm::{MprotectFlags, mprotect};
use std::ffi::CStr;

/// The public part of the linker's `link_map`, which is also what a handle of `dlopen` points to.
#[repr(C)]
pub struct LinkMap {
    bias: u64,
    _name: *const c_char,
    dynamic: *const [u64; 2],
    next: Option<&'static LinkMap>,
    previous: Option<&'static LinkMap>,
}

const DT_PLTRELSZ: u64 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const DT_RELACOUNT: u64 = 0x6fff_fff9;
const STB_WEAK: u8 = 2;

/// A word of a module that holds a symbol's address.
pub struct Import {
    slot: *mut u64,
    symbol: *const Elf64_Sym,
    names: u64,
}

impl Import {
    pub fn target(&self) -> u64 {
        // SAFETY: the linker has written this word.
        unsafe { self.slot.read_unaligned() }
    }

    pub fn name(&self) -> &CStr {
        // SAFETY: both tables are the module's, which the linker has read in the same way.
        unsafe { CStr::from_ptr((self.names + u64::from((*self.symbol).st_name)) as _) }
    }

    pub fn is_weak(&self) -> bool {
        // SAFETY: as in `name`.
        unsafe { (*self.symbol).st_info >> 4 == STB_WEAK }
    }

    pub fn bind(&self, target: u64) {
        overwrite(self.slot, target, MprotectFlags::READ);
    }
}

/// `access` is what the page allows, if it cannot be written.
fn overwrite(word: *mut u64, value: u64, access: MprotectFlags) -> bool {
    let size = page_size() as usize;
    let page = word.map_addr(|it| it - it % size).cast();
    // SAFETY: the word is the linker's, and a page gets its protection back. The system call tells
    // whether the word can be written, by storing the signal mask there.
    word.is_aligned()
        && unsafe {
            let is_open = keeping_errno(|| {
                libc::syscall(libc::SYS_rt_sigprocmask, 0, 0usize, word, 8usize) == 0
            });
            let protect = |access| is_open || mprotect(page, size, access).is_ok();
            protect(access | MprotectFlags::WRITE) && {
                word.write_volatile(value);
                protect(access)
            }
        }
}

impl LinkMap {
    /// # Safety
    /// `handle` must be one of `dlopen`, and stay open while the result is used.
    pub unsafe fn of(handle: *mut c_void) -> &'static Self {
        // SAFETY: the caller vouches for it.
        unsafe { &*handle.cast() }
    }

    /// For a module that is never unloaded.
    pub fn at(address: usize) -> Option<&'static Self> {
        const RTLD_DL_LINKMAP: i32 = 2;
        let (mut info, mut map) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut());
        let info = info.as_mut_ptr();
        // SAFETY: `dladdr1` takes any address, and sets `map` if it succeeds.
        unsafe {
            libc::dladdr1(address as _, info, &raw mut map, RTLD_DL_LINKMAP);
            map.cast::<Self>().as_ref()
        }
    }

    /// Only from a constructor, during which the list stays as it is.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let ours = Self::at(overwrite as *const () as usize);
        let first = std::iter::successors(ours, |it| it.previous).last();
        std::iter::successors(first, |it| it.next).filter(|it| !it.dynamic.is_null())
    }

    fn value(&self, tag: u64) -> Option<u64> {
        // SAFETY: the dynamic section ends with a tag of 0.
        let entries = (0..).map(|index| unsafe { *self.dynamic.add(index) });
        let mut entries = entries.take_while(|it| it[0] != 0);
        Some(entries.find(|it| it[0] == tag)?[1])
    }

    /// The linker adds the bias, unless the section is read-only.
    fn address(&self, tag: u64) -> Option<u64> {
        let value = self.value(tag).filter(|it| *it != 0)?;
        let is_biased = value >= self.bias;
        Some(if is_biased { value } else { value + self.bias })
    }

    fn relocations(&self, start: u64, size: u64) -> &[[u64; 3]] {
        match self.address(start).zip(self.value(size)) {
            // SAFETY: the linker has gone through this table.
            Some((start, size)) => unsafe {
                std::slice::from_raw_parts(start as _, size as usize / 24)
            },
            None => &[],
        }
    }

    fn imports_in<'a>(&'a self, table: &'a [[u64; 3]]) -> impl Iterator<Item = Import> + 'a {
        let tables = self.address(DT_SYMTAB).zip(self.address(DT_STRTAB));
        table.iter().filter_map(move |&[offset, info, addend]| {
            let (symbols, names) = tables?;
            (addend == 0 && ADDRESS_RELOCATIONS.contains(&(info as u32))).then(|| Import {
                slot: self.bias.wrapping_add(offset) as _,
                symbol: (symbols as *const Elf64_Sym).wrapping_add((info >> 32) as usize),
                names,
            })
        })
    }

    /// The imports whose addresses the module can look at.
    pub fn addresses_taken(&self) -> impl Iterator<Item = Import> {
        let without_symbol = self.value(DT_RELACOUNT).unwrap_or(0) as usize;
        let table = self.relocations(DT_RELA, DT_RELASZ).get(without_symbol..);
        self.imports_in(table.unwrap_or_default())
    }

    pub fn imports(&self) -> impl Iterator<Item = Import> {
        let called = self.imports_in(self.relocations(DT_JMPREL, DT_PLTRELSZ));
        self.addresses_taken().chain(called)
    }

    fn export(&self, name: &CStr) -> Option<*mut Elf64_Sym> {
        let table = self.address(DT_GNU_HASH)? as *const u32;
        let (symbols, names) = (self.address(DT_SYMTAB)?, self.address(DT_STRTAB)?);
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add((*byte).into());
        let hash = name.to_bytes().iter().fold(5381, step);
        // SAFETY: this is how the linker reads the table: a header, a filter, buckets and chains.
        unsafe {
            let [count, first, filter_words] = table.cast::<[u32; 3]>().read();
            let buckets = table.add(4 + 2 * filter_words as usize);
            let mut index = *buckets.add(hash.checked_rem(count)? as usize);
            loop {
                let link = *buckets.add((count + index.checked_sub(first)?) as usize);
                let symbol = (symbols as *mut Elf64_Sym).add(index as usize);
                if CStr::from_ptr((names + u64::from((*symbol).st_name)) as _) == name {
                    return Some(symbol);
                }
                if link & 1 != 0 {
                    return None;
                }
                index += 1;
            }
        }
    }

    /// The address of a function that this module itself defines.
    pub fn function(&self, name: &CStr) -> Option<u64> {
        // SAFETY: the symbol is in the module's table.
        let value = unsafe { (*self.export(name)?).st_value };
        Some(self.bias.wrapping_add(value))
    }

    /// Later lookups of this module's function find `target`. False if that cannot be arranged.
    pub fn redirect(&self, name: &CStr, target: u64) -> bool {
        // Older linkers put the table in one segment with the code.
        let access = MprotectFlags::READ | MprotectFlags::EXEC;
        self.export(name).is_some_and(|symbol| {
            // SAFETY: as in `function`.
            let value = unsafe { &raw mut (*symbol).st_value };
            overwrite(value, target.wrapping_sub(self.bias), access)
        })
    }
}
