use crate::limits::{self, Limit};
use rustix::fs::{MemfdFlags, ftruncate, memfd_create};
use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous, munmap};
use std::ffi::c_void;
use std::io;
use std::os::fd::OwnedFd;
use std::ptr::{NonNull, null_mut};

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

type Start = NonNull<c_void>;

/// Stands for shared memory on its way to another process.
pub struct Handle(pub(crate) OwnedFd);

pub fn create(size: usize) -> io::Result<(Start, Handle)> {
    let handle = Handle(memfd_create("clwhy", MemfdFlags::CLOEXEC)?);
    if limits::get(Limit::FileSize).is_none_or(|it| it >= size as u64) {
        ftruncate(&handle.0, size as u64)?;
        return Ok((map(&handle, size)?, handle));
    }
    // `ulimit -f` bounds a file in memory too, but no System V segment. The file then names one.
    // SAFETY: the segment is new. Linux keeps a removed one, open to others, while it is mapped.
    let (id, start) = unsafe {
        let id = libc::shmget(libc::IPC_PRIVATE, size, 0o600);
        let start = attach(id, size);
        libc::shmctl(id, libc::IPC_RMID, null_mut());
        (id, start?)
    };
    rustix::io::write(&handle.0, &id.to_ne_bytes())?;
    Ok((start, handle))
}

fn attach(id: i32, size: usize) -> io::Result<Start> {
    // SAFETY: zeros are a valid record, and a new mapping disturbs no other memory.
    unsafe {
        let mut facts: libc::shmid_ds = std::mem::zeroed();
        if libc::shmctl(id, libc::IPC_STAT, &raw mut facts) != 0 || facts.shm_segsz != size {
            return Err(io::ErrorKind::InvalidData.into());
        }
        match libc::shmat(id, std::ptr::null(), 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => not_null(start),
        }
    }
}

pub fn map(Handle(file): &Handle, size: usize) -> io::Result<Start> {
    if rustix::fs::fstat(file)?.st_size != size as i64 {
        let mut id = [0; 4];
        return match rustix::io::pread(file, &mut id, 0)? {
            4 => attach(i32::from_ne_bytes(id), size),
            _ => Err(io::ErrorKind::InvalidData.into()),
        };
    }
    // SAFETY: a new mapping, at an address of the system's choice, disturbs no other memory.
    not_null(unsafe { mmap(null_mut(), size, READ_WRITE, MapFlags::SHARED, file, 0) }?)
}

pub fn private(size: usize) -> io::Result<Start> {
    // SAFETY: as in `map`.
    not_null(unsafe { mmap_anonymous(null_mut(), size, READ_WRITE, MapFlags::PRIVATE) }?)
}

/// # Safety
/// It must be a mapping from this module, which nothing uses any more.
pub unsafe fn unmap(start: Start, size: usize) {
    // SAFETY: the caller's promise.
    let _ = unsafe { munmap(start.as_ptr(), size) };
}

fn not_null(start: *mut c_void) -> io::Result<Start> {
    NonNull::new(start).ok_or_else(|| io::ErrorKind::OutOfMemory.into())
}
