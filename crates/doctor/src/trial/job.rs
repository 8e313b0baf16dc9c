//! A trial as the child process runs it: open, list, and put devices to work.

use super::seen::{PlatformKey, Seen, SeenDevice, SeenPlatform, Test, WrongResult};
use clwhy_api::constants::CL_MEM_READ_WRITE;
use clwhy_api::queries::*;
use clwhy_device::driver::{
    CallFailure, Context, Dispatch, Icd, Info, Job, LiveDevice, Loader, Platform, Reporter,
    extension, open_library,
};
use clwhy_sys::library::Library;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};

pub const ENTRY_POINTS: &[&str] = &[
    "clGetExtensionFunctionAddress",
    "clIcdGetPlatformIDsKHR",
    "clGetPlatformInfo",
    "clGetPlatformIDs",
    "clGetLayerInfo",
    "clInitLayer",
    "clInitLayerWithProperties",
];

/// The step of opening a library, in which its constructors run.
pub const LOADING: &str = if cfg!(windows) {
    "LoadLibrary"
} else {
    "dlopen"
};

const SOURCE: &str = "__kernel void clwhy_doctor(__global uint *numbers) {
    uint i = get_global_id(0);
    numbers[i] = numbers[i] * 3 + i;
}";
const WORK_ITEMS: u32 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Route {
    /// Open a library and call nothing.
    Open(OsString),
    /// Open drivers without a loader, as one would.
    Direct {
        libraries: Vec<OsString>,
        eagerly: bool,
    },
    Loader(OsString),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DriverTrial {
    pub route: Route,
    /// The platforms whose devices are put to work. The rest are only listed.
    pub exercise: Vec<PlatformKey>,
}

impl Job for DriverTrial {
    const NAME: &'static str = "doctor-trial";
    const RUNS_EXIT_HANDLERS: bool = true;
    /// Each is all that has been seen so far.
    type Event = Seen;

    fn run(self, reporter: &Reporter<Seen>) {
        let seen = Seen::default();
        let mut walk = TrialWalk { reporter, seen };
        let platforms = walk.platforms(&self.route);
        let devices = Vec::from_iter(platforms.into_iter().map(|it| walk.list(it)));
        walk.seen.listed = true;
        for (p, devices) in devices.iter().enumerate() {
            if !self.exercise.contains(&walk.seen.platforms[p].identity) {
                continue;
            }
            for (d, &device) in devices.iter().enumerate() {
                walk.seen.platforms[p].devices[d].test = Test::Begun;
                walk.seen.platforms[p].devices[d].test = walk.test(device);
            }
        }
        reporter.send(walk.seen);
    }
}

type Listed = (Platform, Dispatch);

struct TrialWalk<'a> {
    reporter: &'a Reporter<Seen>,
    seen: Seen,
}

impl TrialWalk<'_> {
    fn step(&self, step: &str) {
        self.reporter.send(self.seen.clone());
        self.reporter.step(step);
    }

    fn open(&mut self, name: &OsStr, eagerly: bool) -> Option<Library> {
        self.step(LOADING);
        let opened = open_library(name, eagerly);
        let library = opened.map_err(|it| self.seen.refusal = Some(it)).ok()?;
        let mut files = library.files().map(Into::into);
        self.seen.opened = files.next();
        self.seen.dependencies = files.collect();
        let is_exported = |name: &&&str| library.symbol(name).is_some();
        let exported = ENTRY_POINTS.iter().filter(is_exported);
        self.seen.entry_points = exported.map(ToString::to_string).collect();
        Some(library)
    }

    fn platforms(&mut self, route: &Route) -> Vec<Listed> {
        let answers: Vec<_> = match route {
            Route::Open(name) => {
                self.open(name, false);
                Vec::new()
            }
            Route::Loader(name) => {
                let loader = self.open(name, false).map(Loader);
                self.step("clGetPlatformIDs");
                let as_own = |all: Vec<_>| all.into_iter().map(|it| (it, Dispatch::Own)).collect();
                Vec::from_iter(loader.map(|it| it.platforms().map(as_own)))
            }
            Route::Direct { libraries, eagerly } => {
                let opened = libraries.iter().filter_map(|it| self.open(it, *eagerly));
                let opened = Vec::from_iter(opened).into_iter();
                opened.filter_map(|it| self.ask_driver(it)).collect()
            }
        };
        let mut platforms = Vec::new();
        for answer in answers {
            match answer {
                Ok(more) => platforms.extend(more),
                Err(failure) => self.seen.failure = Some(failure),
            }
        }
        platforms
    }

    fn ask_driver(&mut self, driver: Library) -> Option<Result<Vec<Listed>, CallFailure>> {
        driver.symbol("clGetExtensionFunctionAddress")?;
        self.step("clGetExtensionFunctionAddress");
        for name in [c"clIcdGetPlatformIDsKHR", c"clGetPlatformInfo"] {
            if extension(driver, name).is_some() {
                self.seen.entry_points.push(name.to_string_lossy().into());
            }
        }
        let icd = Icd::new(driver)?;
        self.step("clIcdGetPlatformIDsKHR");
        Some(icd.platforms())
    }

    fn list(&mut self, (platform, dispatch): Listed) -> Vec<LiveDevice> {
        self.step("clGetPlatformInfo");
        let text = |query| platform.text(query).unwrap_or_default();
        let p = self.seen.platforms.len();
        self.seen.platforms.push(SeenPlatform {
            identity: PlatformKey {
                name: text(CL_PLATFORM_NAME),
                version: text(CL_PLATFORM_VERSION),
            },
            dispatch,
            has_icd_extension: text(CL_PLATFORM_EXTENSIONS).contains("cl_khr_icd"),
            has_icd_suffix: platform.info(CL_PLATFORM_ICD_SUFFIX_KHR).is_ok(),
            ..SeenPlatform::default()
        });
        self.step("clGetDeviceIDs");
        let devices = platform.devices().unwrap_or_else(|failure| {
            self.seen.platforms[p].failure = Some(failure);
            Vec::new()
        });
        self.step("clGetDeviceInfo");
        self.seen.platforms[p].devices = devices.iter().map(describe).collect();
        devices
    }

    fn test(&self, device: LiveDevice) -> Test {
        let mut build_log = String::new();
        self.work(device, &mut build_log)
            .unwrap_or_else(|failure| Test::Failed { failure, build_log })
    }

    fn work(&self, device: LiveDevice, build_log: &mut String) -> Result<Test, CallFailure> {
        let input: Vec<u32> = (0..WORK_ITEMS).map(|i| 1000 + i).collect();
        let expected: Vec<u32> = (0..).zip(&input).map(|(i, value)| value * 3 + i).collect();
        let bytes: Vec<u8> = input.iter().flat_map(|value| value.to_ne_bytes()).collect();

        self.step("clCreateContext");
        let context = Context::new(device)?;
        self.step("clCreateCommandQueue");
        let queue = context.queue()?;
        self.step("clCreateBuffer");
        let buffer = context.buffer(CL_MEM_READ_WRITE, bytes.len() as u64)?;
        self.step("clEnqueueWriteBuffer");
        queue.write(&buffer, 0, &bytes)?;
        let read_back = || {
            self.step("clEnqueueReadBuffer");
            let mut bytes = vec![0; bytes.len()];
            queue.read(&buffer, 0, &mut bytes)?;
            let words = bytes.as_chunks().0.iter();
            Ok::<_, CallFailure>(Vec::from_iter(words.copied().map(u32::from_ne_bytes)))
        };
        if device.number(CL_DEVICE_COMPILER_AVAILABLE) == Some(0) {
            return Ok(compare(&read_back()?, &input, None).map_or(Test::NoCompiler, Test::Wrong));
        }

        self.step("clCreateProgramWithSource");
        let program = context.program(SOURCE)?;
        self.step("clBuildProgram");
        let built = program.build("");
        built.inspect_err(|_| *build_log = program.build_log())?;
        self.step("clCreateKernel");
        let kernel = program.kernel("clwhy_doctor")?;
        self.step("clSetKernelArg");
        kernel.set_buffer(0, &buffer)?;
        self.step("clEnqueueNDRangeKernel");
        queue.launch(&kernel, WORK_ITEMS.into())?;
        self.step("clFinish");
        queue.finish()?;
        let mut wrong = compare(&read_back()?, &expected, Some(&input));
        if wrong.is_some() {
            // Tell a wrong kernel from a wrong transfer.
            queue.write(&buffer, 0, &bytes)?;
            wrong = compare(&read_back()?, &input, None).or(wrong);
        }
        self.step("the release of its objects");
        Ok(wrong.map_or(Test::Passed, Test::Wrong))
    }
}

fn compare(got: &[u32], expected: &[u32], before_kernel: Option<&[u32]>) -> Option<WrongResult> {
    let mut wrong = (0..got.len()).filter(|&i| got[i] != expected[i]);
    let first = wrong.next()?;
    Some(WrongResult {
        by_kernel: before_kernel.is_some(),
        wrong: wrong.count() + 1,
        of: got.len(),
        first,
        expected: expected[first],
        got: got[first],
        untouched: before_kernel == Some(got),
    })
}

fn describe(device: &LiveDevice) -> SeenDevice {
    let text = |query| device.text(query).unwrap_or_default();
    let name = device.text(CL_DEVICE_NAME);
    SeenDevice {
        name: name.unwrap_or("a nameless device".into()),
        vendor_id: device.number(CL_DEVICE_VENDOR_ID).unwrap_or(0),
        kind: device.number(CL_DEVICE_TYPE).unwrap_or(0),
        version: text(CL_DEVICE_VERSION),
        driver_version: text(CL_DRIVER_VERSION),
        memory: device.number(CL_DEVICE_GLOBAL_MEM_SIZE),
        largest_buffer: device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        compute_units: device.number(CL_DEVICE_MAX_COMPUTE_UNITS),
        largest_group: device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE),
        extensions: text(CL_DEVICE_EXTENSIONS),
        unavailable: device.number(CL_DEVICE_AVAILABLE) == Some(0),
        test: Test::Untried,
    }
}
