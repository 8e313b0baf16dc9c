use super::buffer_range::Verb;
use super::memory_flags::{HOST_ACCESS, MAP_WRITES};
use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// The host reads, writes or maps a memory object whose flags promised that it would not.
    "host-access", [CL_INVALID_OPERATION], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueMap*"],
    setup: "",
    wrong: "cl_mem input = clCreateBuffer(context, CL_MEM_HOST_READ_ONLY, 64, NULL, NULL);\nclEnqueueWriteBuffer(queue, input, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    right: "cl_mem input = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, 64, NULL, NULL);\nclEnqueueWriteBuffer(queue, input, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostAccess {
    memory: Named,
    flag: u64,
    writes: bool,
}

#[inline]
pub fn check_transfer(memory: Ref<Memory>, verb: Verb) -> Result<(), HostAccess> {
    check(memory, verb == Verb::Reads, verb == Verb::Writes)
}

#[inline]
fn check(memory: Ref<Memory>, reads: bool, writes: bool) -> Result<(), HostAccess> {
    let flag = memory.flags & HOST_ACCESS;
    let reads = reads && flag & !CL_MEM_HOST_READ_ONLY != 0;
    let writes = writes && flag & !CL_MEM_HOST_WRITE_ONLY != 0;
    fault_if(reads || writes, || HostAccess {
        memory: memory.named(),
        flag,
        writes,
    })
}

pub fn check_map(memory: Ref<Memory>, flags: u64) -> Result<(), HostAccess> {
    check(memory, flags & CL_MAP_READ != 0, flags & MAP_WRITES != 0)
}

impl Rule for HostAccess {
    fn describe(&self) -> Diagnosis {
        let flag = MEM_FLAGS.spell_flags(self.flag);
        let verb = if self.writes { "write" } else { "read" };
        Diagnosis::new(format!("lets the host {verb} {} that is {flag}", a(&self.memory.what)))
            .at(self.memory.born, format!("created here, with {flag}"))
            .help(format!("leave out {flag}: it limits the host, while CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY limit kernels"))
    }
}
