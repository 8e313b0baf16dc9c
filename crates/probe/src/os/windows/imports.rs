//! The table through which a loaded module calls the functions of others.

use clwhy_channel::Module;
use object::pe::{IMAGE_DIRECTORY_ENTRY_IMPORT, ImageNtHeaders64};
use object::read::pe::{ImageNtHeaders, ImportTable};
use object::{LittleEndian, pe::ImageDosHeader, read::pe::Import as Named};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use windows_sys::Win32::System::Memory::*;

/// A word of a module that holds a function's address.
pub struct Import<'a> {
    pub name: &'a str,
    slot: &'a AtomicUsize,
}

impl Import<'_> {
    pub fn target(&self) -> usize {
        self.slot.load(Relaxed)
    }

    /// False if the process forbids it.
    pub fn bind(&self, target: usize) -> bool {
        const EXECUTABLE: u32 =
            PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
        let (word, mut page) = (
            self.slot.as_ptr().cast(),
            MEMORY_BASIC_INFORMATION::default(),
        );
        // SAFETY: the word is the loader's, and its page keeps what it allows and gets its protection back.
        unsafe {
            VirtualQuery(word, &raw mut page, size_of_val(&page));
            let open = match page.Protect & EXECUTABLE {
                0 => PAGE_READWRITE,
                _ => PAGE_EXECUTE_READWRITE,
            };
            let protect = |access| VirtualProtect(word, size_of::<usize>(), access, &mut 0) != 0;
            protect(open) && {
                self.slot.store(target, Relaxed);
                protect(page.Protect)
            }
        }
    }
}

/// Those that it imports by name.
///
/// # Safety
/// The module must stay loaded while they are used.
pub unsafe fn of(module: &Module) -> Vec<Import<'_>> {
    let size = (module.addresses.end - module.bias) as usize;
    // SAFETY: only its headers and the tables that the loader has gone through are read.
    let image = unsafe { std::slice::from_raw_parts(module.bias as *const u8, size) };
    let mut imports = Vec::new();
    let _ = gather(image, &mut imports);
    imports
}

fn gather<'a>(image: &'a [u8], imports: &mut Vec<Import<'a>>) -> Option<()> {
    let mut offset = ImageDosHeader::parse(image)
        .ok()?
        .nt_headers_offset()
        .into();
    let (_, directories) = ImageNtHeaders64::parse(image, &mut offset).ok()?;
    let start = directories
        .get(IMAGE_DIRECTORY_ENTRY_IMPORT)?
        .virtual_address;
    let table = ImportTable::new(image, 0, start.get(LittleEndian));
    for library in table.descriptors().ok()?.map_while(Result::ok) {
        let slots = (library.first_thunk.get(LittleEndian) as usize..).step_by(8);
        // Without a list of names of its own, the addresses have overwritten them.
        let names = Some(library.original_first_thunk.get(LittleEndian)).filter(|it| *it != 0);
        let Some(mut names) = names.and_then(|it| table.thunks(it).ok()) else {
            continue;
        };
        let names = std::iter::from_fn(|| names.next::<ImageNtHeaders64>().ok()?);
        for (name, slot) in names.zip(slots) {
            let slot = image.get(slot..slot + 8)?.as_ptr().cast::<usize>();
            if let Ok(Named::Name(_, name)) = table.import::<ImageNtHeaders64>(name)
                && let Ok(name) = str::from_utf8(name)
                && slot.is_aligned()
            {
                // SAFETY: the word lies in the image, and is aligned.
                let slot = unsafe { AtomicUsize::from_ptr(slot.cast_mut()) };
                imports.push(Import { name, slot });
            }
        }
    }
    Some(())
}
