use super::fake::FakeHost;
use super::*;
use CallId::*;
use clwhy_api::Status;
use clwhy_api::queries::{CL_CONTEXT_DEVICES, CL_KERNEL_NUM_ARGS};
use clwhy_api::status::*;

const DEVICE: u64 = 0x10;
const CONTEXT: u64 = 0x20;
const QUEUE: u64 = 0x30;
const BUFFER: u64 = 0x40;
const PROGRAM: u64 = 0x50;
const KERNEL: u64 = 0x60;

struct Process {
    model: Model,
    cache: Lookups,
    host: FakeHost,
}

impl Process {
    fn new() -> Self {
        Self::with_arguments(0)
    }

    /// It has a queue, a buffer of 64 bytes, and a kernel with so many arguments.
    fn with_arguments(count: u32) -> Self {
        let mut host = FakeHost::default();
        host.answers = vec![
            (CL_CONTEXT_DEVICES, DEVICE.to_ne_bytes().into()),
            (CL_KERNEL_NUM_ARGS, count.to_ne_bytes().into()),
        ];
        let (model, cache) = (Model::default(), Lookups::default());
        let it = Self { model, cache, host };
        let text = it.host.store(&[b'k'.into()]);
        it.create(clCreateContextFromType, &[0, 1], CONTEXT);
        it.create(clCreateCommandQueue, &[CONTEXT, DEVICE], QUEUE);
        it.create(clCreateBuffer, &[CONTEXT, 0, 64], BUFFER);
        it.create(
            clCreateProgramWithSource,
            &[CONTEXT, 1, it.host.store(&[text])],
            PROGRAM,
        );
        it.create(clBuildProgram, &[PROGRAM], 0);
        it.create(clCreateKernel, &[PROGRAM, text], KERNEL);
        it.host.raised.take();
        it
    }

    fn create(&self, id: CallId, arguments: &[u64], handle: u64) {
        self.pass(id, arguments, handle, CL_SUCCESS, || {});
    }

    fn call(&self, id: CallId, arguments: &[u64], status: Status) {
        self.pass(id, arguments, 0, status, || {})
    }

    fn pass(
        &self,
        id: CallId,
        arguments: &[u64],
        returned: u64,
        status: Status,
        driver: impl FnOnce(),
    ) {
        let mut words = Words::default();
        words[..arguments.len()].copy_from_slice(arguments);
        let mut passage = Passage::new(&self.model, &self.cache, &self.host, id, &words);
        passage.before(false);
        driver();
        let status = Some(status);
        passage.after(Outcome { returned, status });
    }

    fn launch(&self, items: u64, status: Status) {
        self.call(
            clEnqueueNDRangeKernel,
            &[QUEUE, KERNEL, 1, 0, self.host.store(&[items])],
            status,
        )
    }

    fn findings(&self) -> Vec<(&'static str, Option<bool>)> {
        let raised = self.host.raised.borrow();
        Vec::from_iter(
            raised
                .iter()
                .map(|(fault, refused)| (fault.page().name, *refused)),
        )
    }
}

#[test]
fn a_fault_is_raised_before_the_driver_sees_its_call_and_answered_after() {
    let it = Process::new();
    let write = |size| [QUEUE, BUFFER, 1, 0, size, it.host.store(&[0; 9])];
    it.call(clEnqueueWriteBuffer, &write(64), CL_SUCCESS);
    assert_eq!(it.findings(), []);
    let driver = || assert_eq!(it.findings(), [("buffer-range", None)]);
    it.pass(
        clEnqueueWriteBuffer,
        &write(65),
        0,
        CL_INVALID_VALUE,
        driver,
    );
    assert_eq!(it.findings(), [("buffer-range", Some(true))]);
}

#[test]
fn a_refused_release_leaves_the_object_alive() {
    let it = Process::new();
    it.call(clReleaseMemObject, &[BUFFER], CL_OUT_OF_RESOURCES);
    it.host.raised.take();
    it.call(clReleaseMemObject, &[BUFFER], CL_SUCCESS);
    assert_eq!(it.findings(), []);
    it.call(clReleaseMemObject, &[BUFFER], CL_INVALID_MEM_OBJECT);
    assert_eq!(it.findings(), [("released-object", Some(true))]);
}

#[test]
fn a_refusal_that_no_rule_explains_is_a_finding_of_its_own() {
    let it = Process::new();
    it.launch(64, CL_SUCCESS);
    it.launch(64, CL_INVALID_VALUE);
    assert_eq!(it.findings(), [("unexplained-error", Some(true))]);
}

#[test]
fn an_argument_is_handed_over_once_for_each_shape() {
    let it = Process::with_arguments(2);
    let (structure, before) = (it.host.store(&[1, 2, 3]), it.host.deferred.get());
    for _ in 0..3 {
        it.call(clSetKernelArg, &[KERNEL, 0, 256, 0], CL_SUCCESS);
        it.call(clSetKernelArg, &[KERNEL, 1, 24, structure], CL_SUCCESS);
    }
    assert_eq!(it.host.deferred.get() - before, 2);
    it.call(clSetKernelArg, &[KERNEL, 1, 16, structure], CL_SUCCESS);
    assert_eq!(it.host.deferred.get() - before, 3);
}
