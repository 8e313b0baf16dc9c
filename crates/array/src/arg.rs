//! A kernel's arguments, as the caller describes them.

use crate::array::Array;
use crate::raw::{RawArray, RawSlice};
use bytemuck::Pod;

/// One argument of a kernel, for [`Launch`](crate::Launch) and [`Stream`](crate::Stream).
///
/// The kernel runs on one *window* of the elements at a time, and sees it as a whole array that starts
/// at index 0. Inputs, outputs and updates have the same length, and may differ in type.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a>(pub(crate) Kind<'a>);

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    Windowed(Place<'a>, Access),
    Whole(&'a RawArray, Access),
    Value(&'a [u8]),
    Local(usize),
    Len(Width),
    Start(Width),
    Preset,
}

/// What a kernel does with elements that have no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// As with [`Arg::input`].
    Read,
    /// As with [`Arg::output`].
    Write,
    /// As with [`Arg::update`].
    Both,
}

#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    Device(&'a RawArray),
    Host(RawSlice),
}

/// The type of an integer parameter.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub bytes: usize,
    pub max: u64,
}

impl<'a> Arg<'a> {
    /// `global const T *`: a window that the kernel reads, halo included.
    pub fn input(elements: &'a (impl Elements + ?Sized)) -> Self {
        Self(Kind::Windowed(elements.place(), Access::Read))
    }

    /// `global T *`: a window that the kernel does not read, so a stream does not upload it. The kernel
    /// writes every element, except perhaps those within a halo of the array's ends.
    pub fn output(elements: &'a mut (impl Elements + ?Sized)) -> Self {
        Self(Kind::Windowed(elements.place_mut(), Access::Write))
    }

    /// `global T *`: a window in which each work-item may read and write its own element.
    pub fn update(elements: &'a mut (impl Elements + ?Sized)) -> Self {
        Self(Kind::Windowed(elements.place_mut(), Access::Both))
    }

    /// `CLWHY_ARRAY(const T, name)`: all of an array of any length, to read at any index.
    ///
    /// ```
    /// # use clwhy_array::{Arg, Array, KERNEL_HEADER, Launch};
    /// # use opencl3::{kernel::Kernel, program::Program};
    /// # let (context, queue) = include!("../tests/open.expr");
    /// let source = "kernel void look_up(CLWHY_ARRAY(const uint, table), global uint *keys) {
    ///     size_t i = get_global_id(0);
    ///     keys[i] = CLWHY_AT(uint, table, keys[i] % CLWHY_LEN(table));
    /// }";
    /// let table = Array::from_slice(&queue, &[10u32, 20, 30])?;
    /// let mut keys = Array::from_slice(&queue, &[2u32, 3])?;
    ///
    /// let options = format!("-DCLWHY_PIECES={}", table.pieces().len());
    /// let source = [KERNEL_HEADER, source].concat();
    /// let program = Program::create_and_build_from_source(&context, &source, &options)?;
    /// let look_up = Kernel::create(&program, "look_up")?;
    /// // SAFETY: the kernel stays inside both arrays.
    /// unsafe { Launch::new(&look_up).run(&[Arg::whole(&table), Arg::update(&mut keys)]) }?;
    /// assert_eq!(keys.to_vec(..)?, [30, 10]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn whole<T>(array: &'a Array<T>) -> Self {
        Self::raw_whole(&array.raw, Access::Read)
    }

    /// `CLWHY_ARRAY(T, name)`: all of an array of any length, to read and write at any index.
    pub fn whole_mut<T>(array: &'a mut Array<T>) -> Self {
        Self::raw_whole(&array.raw, Access::Both)
    }

    /// [`Self::whole`] or [`Self::whole_mut`] without an element type.
    pub fn raw_whole(array: &'a RawArray, access: Access) -> Self {
        Self(Kind::Whole(array, access))
    }

    /// A window of an array without an element type.
    pub fn raw(array: &'a RawArray, access: Access) -> Self {
        Self(Kind::Windowed(Place::Device(array), access))
    }

    /// A window of host memory without an element type.
    pub fn raw_slice(slice: RawSlice, access: Access) -> Self {
        Self(Kind::Windowed(Place::Host(slice), access))
    }

    /// A number, a vector or a struct.
    pub fn value<T: bytemuck::NoUninit>(value: &'a T) -> Self {
        Self::bytes(bytemuck::bytes_of(value))
    }

    /// [`Self::value`] without a type.
    pub fn bytes(value: &'a [u8]) -> Self {
        Self(Kind::Value(value))
    }

    /// `local T *`, of this many bytes.
    pub fn local(bytes: usize) -> Self {
        Self(Kind::Local(bytes))
    }

    /// The number of elements in the window: the `n` of `if (i < n)`. It is at most 2<sup>30</sup>.
    pub fn len<I: Index>() -> Self {
        Self(Kind::Len(I::WIDTH))
    }

    /// Where the window starts in the whole array, so `start + i` is an element's true index.
    pub fn start<I: Index>() -> Self {
        Self(Kind::Start(I::WIDTH))
    }

    /// An argument that you have set on the kernel yourself, such as an ordinary buffer or an image.
    pub fn preset() -> Self {
        Self(Kind::Preset)
    }
}

mod sealed {
    use super::{Place, Width};

    pub trait Elements {
        fn place(&self) -> Place<'_>;

        fn place_mut(&mut self) -> Place<'_> {
            self.place()
        }
    }

    pub trait Index {
        const WIDTH: Width;
    }
}

/// An [`Array`] for a [`Launch`](crate::Launch), or a slice or `Vec` for a [`Stream`](crate::Stream).
pub trait Elements: sealed::Elements {}

impl<T: Pod> Elements for Array<T> {}
impl<T: Pod> sealed::Elements for Array<T> {
    fn place(&self) -> Place<'_> {
        Place::Device(&self.raw)
    }
}

fn on_host<'a, T>(start: *mut T, len: usize) -> Place<'a> {
    Place::Host(RawSlice {
        start: start.cast(),
        len,
        size: size_of::<T>(),
    })
}

macro_rules! on_host {
    ($($type:ty),*) => {$(
        impl<T: Pod> Elements for $type {}
        impl<T: Pod> sealed::Elements for $type {
            fn place(&self) -> Place<'_> {
                on_host(self.as_ptr().cast_mut(), self.len())
            }

            fn place_mut(&mut self) -> Place<'_> {
                on_host(self.as_mut_ptr(), self.len())
            }
        }
    )*};
}
on_host!([T], Vec<T>);

/// `i32`, `u32`, `i64` or `u64`, for a parameter of type `int`, `uint`, `long` or `ulong`.
pub trait Index: sealed::Index {}

macro_rules! index {
    ($($type:ty),*) => {$(
        impl Index for $type {}
        impl sealed::Index for $type {
            const WIDTH: Width = Width { bytes: size_of::<$type>(), max: <$type>::MAX as u64 };
        }
    )*};
}
index!(i32, u32, i64, u64);
