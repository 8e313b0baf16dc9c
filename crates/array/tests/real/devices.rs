//! Two PoCL devices and Rusticl's, or those of the platforms whose names contain `CLWHY_TEST_PLATFORM`.

use clwhy_array::{Array, KERNEL_HEADER, Options};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

const SOURCE: &str = include_str!("kernels.cl");

pub struct Opened {
    pub device: Device,
    pub context: Context,
    pub queue: CommandQueue,
    /// Out of order, if the device can be.
    pub loose_queue: CommandQueue,
    program: LazyLock<Program, Box<dyn FnOnce() -> Program + Send>>,
}

static DEVICES: LazyLock<Vec<Opened>> = LazyLock::new(|| {
    let settings = [
        ("POCL_DEVICES", "pthread pthread"),
        // Or else it compiles again for each local size.
        ("POCL_WORK_GROUP_SPECIALIZATION", "0"),
        ("RUSTICL_ENABLE", "llvmpipe"),
    ];
    for (name, value) in settings {
        // SAFETY: no C code reads the environment before the first test has its device.
        unsafe { std::env::set_var(name, value) };
    }
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let devices_of = |name: &str| {
        let platforms = platforms
            .iter()
            .filter(|platform| platform.name().unwrap().contains(name));
        let devices: Vec<_> = platforms
            .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap())
            .collect();
        assert!(
            !devices.is_empty(),
            "no device of {name:?}: scripts/setup --tests installs it"
        );
        devices
    };
    let devices = match std::env::var("CLWHY_TEST_PLATFORM") {
        Ok(name) => devices_of(&name),
        Err(_) => [devices_of("Portable"), devices_of("rusticl")].concat(),
    };
    devices
        .into_iter()
        .cycle()
        .take(3)
        .enumerate()
        .map(|(number, device)| Opened::new(number, device.into()))
        .collect()
});

/// One of three, each in a context of its own. By default the last is of another platform.
pub fn device(number: usize) -> &'static Opened {
    &DEVICES[number]
}

/// Keeps other tests' kernels off the devices. PoCL may abort if one kernel runs in two sizes at once.
pub fn alone() -> MutexGuard<'static, ()> {
    static KERNELS: Mutex<()> = Mutex::new(());
    KERNELS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Opened {
    fn new(number: usize, device: Device) -> Self {
        let context = Context::from_device(&device).unwrap();
        let loose =
            device.queue_on_host_properties().unwrap() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        Self {
            device,
            queue: CommandQueue::create_default(&context, 0).unwrap(),
            loose_queue: CommandQueue::create_default(&context, loose).unwrap(),
            context,
            program: LazyLock::new(Box::new(move || DEVICES[number].build("-DCLWHY_PIECES=32"))),
        }
    }

    pub fn build(&self, options: &str) -> Program {
        let options = format!("-cl-std=CL1.2 {options}");
        Program::create_and_build_from_source(
            &self.context,
            &[KERNEL_HEADER, SOURCE].concat(),
            &options,
        )
        .unwrap()
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        Kernel::create(&self.program, name).unwrap()
    }

    pub fn queue(&self, is_loose: bool) -> &CommandQueue {
        if is_loose {
            &self.loose_queue
        } else {
            &self.queue
        }
    }
}

pub fn in_pieces<T: bytemuck::Pod>(queue: &CommandQueue, values: &[T], most: usize) -> Array<T> {
    let mut array = Options::new()
        .max_piece_len(most)
        .create(queue, values.len())
        .unwrap();
    array.write(0, values).unwrap();
    array
}

pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Below `1 << bits`, with each number of digits as likely.
pub fn magnitude(bits: u32) -> impl Strategy<Value = usize> {
    (0..=bits).prop_flat_map(|bits| (1usize << bits) / 2..1 << bits)
}

/// Values that differ from their neighbours', and from those of another seed.
pub fn noise(len: usize, seed: u32) -> Vec<u32> {
    (1..=len as u32)
        .map(|index| (index ^ seed << 20).wrapping_mul(2_654_435_761))
        .collect()
}

/// What the kernel `stencil` does to a plain slice.
pub fn stencil(input: &[u32], sums: &mut [u64], halo: usize) {
    for (index, sum) in sums.iter_mut().enumerate().skip(1) {
        let left = index.checked_sub(halo).map_or(11, |left| input[left]);
        let right = input.get(index + halo).map_or(13, |right| *right);
        *sum = *sum * 3 + u64::from(left) * 5 + u64::from(right) * 7 + index as u64;
    }
}
