//! The part of the shared memory that names handles as a log does: `buffer#2`, `kernel#1 "scale"`.

use clwhy_api::{CallId, Kind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// For each kind. Handles that share a slot push each other out, and the older is left unnamed.
const SLOT_BITS: u32 = 11;
const KINDS: usize = Kind::CommandBuffer as usize + 1;
const IMAGE: usize = KINDS;
const PIPE: usize = KINDS + 1;
const NAME_WORDS: usize = 12;
const NUMBER_BITS: u32 = 56;

#[repr(C)]
pub struct Names {
    /// For each kind, then for images and for pipes.
    counts: [AtomicU64; PIPE + 1],
    /// A handle and its label.
    slots: [[[AtomicU64; 2]; 1 << SLOT_BITS]; KINDS],
    kernels: [[AtomicU64; NAME_WORDS]; 1 << SLOT_BITS],
}

/// Which count an object belongs to, and its number in that. The default is that of no object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Label(pub(crate) u64);

impl Label {
    pub fn number(self) -> u64 {
        self.0 % (1 << NUMBER_BITS)
    }

    /// Of a memory object that is no buffer.
    pub fn special_noun(self) -> Option<&'static str> {
        match (self.0 >> NUMBER_BITS) as usize {
            IMAGE => Some("image"),
            PIPE => Some("pipe"),
            _ => None,
        }
    }
}

#[inline(always)]
fn place(handle: u64) -> usize {
    (handle.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}

impl Names {
    /// Numbers an object that this call has made. Returns the label that the handle had before.
    #[inline(always)]
    pub fn add(&self, call: CallId, kind: Kind, handle: u64) -> Label {
        const IMAGE_WORDS: [&str; 3] = ["Image", "Texture", "Renderbuffer"];
        let is_image = || IMAGE_WORDS.iter().any(|it| call.name().contains(it));
        let count = match call {
            CallId::clCreatePipe => PIPE,
            CallId::clCreateBuffer => kind as usize,
            _ if kind == Kind::Mem && is_image() => IMAGE,
            _ => kind as usize,
        };
        let before = self.label(kind, handle).unwrap_or_default();
        let number = self.counts[count].fetch_add(1, Relaxed).wrapping_add(1);
        let [owner, label] = &self.slots[kind as usize][place(handle)];
        owner.store(handle, Relaxed);
        label.store((count as u64) << NUMBER_BITS | number, Relaxed);
        before
    }

    #[inline(always)]
    pub fn label(&self, kind: Kind, handle: u64) -> Option<Label> {
        let [owner, label] = &self.slots[kind as usize][place(handle)];
        (handle != 0 && owner.load(Relaxed) == handle).then(|| Label(label.load(Relaxed)))
    }

    pub fn name_kernel(&self, handle: u64, name: &str) {
        let mut bytes = [0; 8 * NAME_WORDS];
        let length = name.len().min(bytes.len());
        bytes[..length].copy_from_slice(&name.as_bytes()[..length]);
        for (word, part) in self.kernels[place(handle)].iter().zip(bytes.as_chunks().0) {
            word.store(u64::from_ne_bytes(*part), Relaxed);
        }
    }

    pub fn kernel_name(&self, handle: u64) -> Option<String> {
        self.label(Kind::Kernel, handle)?;
        let words = self.kernels[place(handle)].iter();
        let bytes = words.flat_map(|it| it.load(Relaxed).to_ne_bytes());
        let bytes = Vec::from_iter(bytes.take_while(|it| *it != 0));
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into())
    }
}
