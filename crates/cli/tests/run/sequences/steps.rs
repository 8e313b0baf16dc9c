//! The steps that a program is made of. One that finds nothing to work on is left out.

use super::memory::{Heap, Kind, Memory, PIXEL, Part};
use super::order::{OUT_OF_ORDER, QUEUES};
use super::script::{Line, Script};

/// Enough for any device's sub-buffers.
const ALIGNMENT: usize = 512;
const MOST_LIVE: usize = 8;
const KERNELS: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct Device {
    pub has_svm: bool,
    pub has_out_of_order: bool,
    pub takes_empty_local_memory: bool,
}

#[derive(Default)]
struct Program {
    device: Device,
    heap: Heap,
    /// For each kernel, the names of the memory that its two pointers were last set to.
    arguments: [[String; 2]; KERNELS],
    /// Blocks behind `CL_MEM_USE_HOST_PTR`.
    lent: Vec<String>,
}

type Step = fn(&mut Program) -> Option<()>;

/// Each with its weight.
const STEPS: &[(usize, Step)] = &[
    (3, Program::create_buffer),
    (2, Program::create_sub_buffer),
    (1, Program::create_image),
    (1, Program::allocate_svm),
    (8, Program::transfer),
    (2, Program::fill),
    (6, Program::copy),
    (4, Program::map),
    (1, Program::unmap),
    (4, Program::launch),
    (1, Program::retain),
    (4, Program::release),
    (1, Program::renew_queue_or_kernel),
    (1, |it| it.heap.order.wait_for_any()),
    (4, |it| it.heap.order.release_an_event()),
];

pub fn program(seeds: &[u64], spoils: bool, device: Device) -> Vec<Line> {
    let mut program = Program {
        device,
        ..Program::default()
    };
    program.script().spoils = spoils;
    program.begin();
    for seed in seeds {
        program.script().dice = *seed;
        let steps = STEPS.iter().flat_map(|(weight, step)| vec![step; *weight]);
        program.script().pick(steps).unwrap()(&mut program);
    }
    program.end();
    program.heap.order.script.lines
}

impl Program {
    fn script(&mut self) -> &mut Script {
        &mut self.heap.order.script
    }

    fn begin(&mut self) {
        self.script().plain(
            "cl_command_queue q0, q1, q2, foreign = clCreateCommandQueue(\
             clCreateContext(NULL, 1, &device, NULL, NULL, NULL), device, 0, NULL); \
             cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL); \
             clBuildProgram(program, 1, &device, \"\", NULL, NULL); cl_kernel k0, k1;"
                .into(),
        );
        (0..QUEUES).for_each(|queue| self.create_queue(queue));
        (0..KERNELS).for_each(|kernel| self.create_kernel(kernel));
    }

    fn end(&mut self) {
        while self.release().is_some() {}
        (0..QUEUES).for_each(|queue| self.heap.order.finish(queue));
        while self.heap.order.release_an_event().is_some() {}
        for block in std::mem::take(&mut self.lent) {
            self.script().plain(format!("free({block});"));
        }
    }

    fn create_queue(&mut self, queue: usize) {
        let flags = if queue == OUT_OF_ORDER && self.device.has_out_of_order {
            "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"
        } else {
            "0"
        };
        let arguments = format!("context ~ NULL @ null-handle; device; {flags}; &status");
        self.script()
            .call(&format!("q{queue} = clCreateCommandQueue"), &arguments);
    }

    fn create_kernel(&mut self, kernel: usize) {
        let arguments = r#"program; "add" ~ "ad" @ kernel-name; &status"#;
        self.script()
            .call(&format!("k{kernel} = clCreateKernel"), arguments);
        self.arguments[kernel] = Default::default();
    }

    fn renew_queue_or_kernel(&mut self) -> Option<()> {
        if self.script().one_in(2) {
            let queue = self.script().roll(QUEUES);
            self.heap.order.finish(queue);
            self.script()
                .run("clReleaseCommandQueue", &format!("q{queue}"));
            self.create_queue(queue);
        } else {
            let kernel = self.script().roll(KERNELS);
            self.script().run("clReleaseKernel", &format!("k{kernel}"));
            self.create_kernel(kernel);
        }
        Some(())
    }

    fn has_room(&self) -> Option<()> {
        (self.heap.live.len() < MOST_LIVE).then_some(())
    }

    fn host_block(&mut self, size: usize) -> String {
        self.script().variable("char *h", &format!("block({size})"))
    }

    fn create_buffer(&mut self) -> Option<()> {
        self.has_room()?;
        let script = self.script();
        let size = 1 + script.roll(4096);
        let kernel = script.pick(["READ_WRITE", "READ_WRITE", "READ_ONLY", "WRITE_ONLY"])?;
        let host = script.pick(["READ_ONLY", "WRITE_ONLY", "NO_ACCESS"])?;
        let home = script.pick(["", "", "ALLOC", "COPY", "USE"])?;
        let mut flags = format!("CL_MEM_{kernel}");
        if script.one_in(4) {
            flags += &format!(" | CL_MEM_HOST_{host}");
        }
        if !home.is_empty() {
            flags += &format!(" | CL_MEM_{home}_HOST_PTR");
        }
        let block = matches!(home, "COPY" | "USE").then(|| self.host_block(size));
        // With a block, a huge size would be two faults.
        let (huge, pointer) = match &block {
            Some(block) => ("", format!("{block} ~ NULL @ host-pointer")),
            None => (
                "~ 1ul << 50 @ allocation-too-large",
                "NULL ~ host @ host-pointer".into(),
            ),
        };
        let name = self.script().variable("cl_mem m", "NULL");
        let arguments = format!(
            "context; {flags} ~ {flags} | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY @ memory-flags; \
             {size} ~ 0 @ zero-size {huge}; {pointer}; &status"
        );
        self.script()
            .call(&format!("{name} = clCreateBuffer"), &arguments);
        self.heap.add(name, Kind::Buffer, size, flags);
        match home {
            "COPY" => self.script().plain(format!("free({});", block?)),
            _ => self.lent.extend(block),
        }
        Some(())
    }

    fn create_sub_buffer(&mut self) -> Option<()> {
        self.has_room()?;
        let parent = self.heap.pick(|it| it.kind == Kind::Buffer)?;
        self.heap.unmap(parent.storage);
        self.heap.order.clear_for(self.heap.whole(&parent, true));
        let script = self.script();
        let origin = script.roll(parent.size()) / ALIGNMENT * ALIGNMENT;
        let rest = parent.size() - origin;
        let size = 1 + script.roll(rest);
        let name = script.variable("cl_mem m", "NULL");
        let misaligned = match rest {
            1 => String::new(),
            _ => format!("~ &(cl_buffer_region){{{origin} + 1, 1}} @ sub-buffer-alignment"),
        };
        let arguments = format!(
            "{}; 0; CL_BUFFER_CREATE_TYPE_REGION ~ 7 @ invalid-constant; \
             &(cl_buffer_region){{{origin}, {size}}} {misaligned} \
             ~ &(cl_buffer_region){{{origin}, {rest} + 1}} @ buffer-range; &status",
            parent.name
        );
        script.call(&format!("{name} = clCreateSubBuffer"), &arguments);
        let (kind, bytes) = (Kind::SubBuffer, origin..origin + size);
        self.heap.live.push(Memory {
            name,
            kind,
            bytes,
            references: 1,
            ..parent
        });
        Some(())
    }

    fn create_image(&mut self) -> Option<()> {
        self.has_room()?;
        let script = self.script();
        let (width, height) = (1 + script.roll(24), 1 + script.roll(24));
        let name = script.variable("cl_mem m", "NULL");
        let arguments = format!(
            "context; 0; &(cl_image_format){{CL_RGBA, CL_UNORM_INT8}} ~ NULL @ bad-pointer; \
             &(cl_image_desc){{CL_MEM_OBJECT_IMAGE2D, {width}, {height}}} \
             ~ &(cl_image_desc){{CL_MEM_OBJECT_IMAGE2D, 1 << 24, {height}}} @ image-size; \
             NULL ~ host @ host-pointer; &status"
        );
        script.call(&format!("{name} = clCreateImage"), &arguments);
        self.heap.add(
            name,
            Kind::Image { width },
            width * height * PIXEL,
            String::new(),
        );
        Some(())
    }

    fn allocate_svm(&mut self) -> Option<()> {
        self.has_room().filter(|_| self.device.has_svm)?;
        let size = 1 + self.script().roll(4096);
        let name = self.script().variable("char *s", "NULL");
        let arguments = format!("context; CL_MEM_READ_WRITE; {size}; 0 ~ 3 @ svm-allocation");
        self.script()
            .call(&format!("{name} = svm_alloc"), &arguments);
        self.heap.add(name, Kind::Svm, size, String::new());
        Some(())
    }

    fn retain(&mut self) -> Option<()> {
        let objects = self.heap.live.iter_mut().filter(|it| it.kind != Kind::Svm);
        let memory = self.heap.order.script.pick(objects)?;
        memory.references += 1;
        self.heap
            .order
            .script
            .run("clRetainMemObject", &memory.name);
        Some(())
    }

    /// Commands and sub-buffers keep a memory object alive, but not SVM.
    fn release(&mut self) -> Option<()> {
        let index = self.heap.order.script.pick(0..self.heap.live.len())?;
        self.heap.live[index].references -= 1;
        let memory = self.heap.live[index].clone();
        if memory.references == 0 {
            self.heap.unmap(memory.storage);
            self.heap.live.remove(index);
        }
        let (name, everything) = (&memory.name, self.heap.whole(&memory, true));
        if memory.kind != Kind::Svm {
            self.script().run("clReleaseMemObject", name);
        } else if self.script().one_in(2) {
            let arguments = format!("1; (void *[]){{{name}}}; NULL; NULL");
            self.heap
                .order
                .enqueue("clEnqueueSVMFree", &arguments, vec![everything], None);
        } else {
            self.heap.order.clear_for(everything);
            self.script().plain(format!("clSVMFree(context, {name});"));
        }
        Some(())
    }

    /// A rectangle of an image, or a run of bytes of anything else.
    fn part_of(&mut self, memory: &Memory) -> Part {
        match memory.kind {
            Kind::Image { width } => self.rectangle(memory, width * PIXEL, PIXEL),
            _ => {
                let (offset, size) = self.script().part_of(memory.size());
                Part::line(offset, size)
            }
        }
    }

    fn rectangle(&mut self, memory: &Memory, pitch: usize, unit: usize) -> Part {
        let (x, width) = self.script().part_of(pitch / unit);
        let (y, rows) = self.script().part_of(memory.size() / pitch);
        Part {
            offset: y * pitch + x * unit,
            width: width * unit,
            rows,
            pitch,
        }
    }

    fn any_rectangle(&mut self, buffer: &Memory) -> Part {
        let pitch = 1 + self.script().roll(buffer.size().min(100));
        self.rectangle(buffer, pitch, 1)
    }

    fn transfer(&mut self) -> Option<()> {
        let writes = self.script().one_in(2);
        let memory = self.heap.pick(|it| it.lets_host(writes))?;
        let is_rect = memory.is_buffer() && self.script().one_in(3);
        let part = if is_rect {
            self.any_rectangle(&memory)
        } else {
            self.part_of(&memory)
        };
        let access = self.heap.prepare(&memory, part, writes);
        let block = self.host_block(part.size());
        let Part {
            offset,
            width,
            pitch,
            ..
        } = part;
        let mut object = format!("{} ~ NULL @ null-handle", memory.name);
        let is_closed =
            |it: &Memory| it.is_buffer() && !it.lets_host(writes) && it.size() >= memory.size();
        if let Some(closed) = self.heap.pick(is_closed).filter(|_| memory.is_buffer()) {
            object += &format!("~ {} @ host-access", closed.name);
        }
        let pointer = format!("{block} ~ NULL @ bad-pointer");
        let verb = if writes { "Write" } else { "Read" };
        let (function, arguments) = match memory.kind {
            Kind::Svm => {
                let mut ends = [pointer, format!("{} + {offset}", memory.name)];
                ends.rotate_left(writes.into());
                (
                    "SVMMemcpy".into(),
                    format!("BLOCKING; {}; {width}", ends.join(";")),
                )
            }
            Kind::Image { .. } => {
                let (origin, region) = part.corners(PIXEL);
                let origin = format!("{origin} ~ (size_t[]){{0, 0, 1}} @ image-region");
                (
                    format!("{verb}Image"),
                    format!("{object}; BLOCKING; {origin}; {region}; 0; 0; {pointer}"),
                )
            }
            _ if is_rect => {
                let (origin, region) = part.corners(1);
                let narrow = if width > 1 {
                    format!("~ {width} - 1 @ rect-pitch")
                } else {
                    String::new()
                };
                let arguments = format!(
                    "{object}; BLOCKING; {origin} ~ (size_t[]){{0, 9999, 0}} @ rect-range; \
                     (size_t[3]){{0}}; {region}; {pitch} {narrow}; 0; 0; 0; {pointer}"
                );
                (format!("{verb}BufferRect"), arguments)
            }
            _ => {
                let past = memory.size() - width + 1;
                let arguments = format!(
                    "{object}; BLOCKING; {offset} ~ {past} @ buffer-range; {width}; {pointer}"
                );
                (format!("{verb}Buffer"), arguments)
            }
        };
        self.heap.order.enqueue(
            &format!("clEnqueue{function}"),
            &arguments,
            vec![access],
            Some(block),
        );
        Some(())
    }

    fn fill(&mut self) -> Option<()> {
        let memory = self.heap.pick(|_| true)?;
        let part = self.part_of(&memory);
        self.heap.fill(&memory, part);
        Some(())
    }

    fn copy(&mut self) -> Option<()> {
        let source = self.heap.pick(|_| true)?;
        let is_rect = source.is_buffer() && self.script().one_in(3);
        let from = if is_rect {
            self.any_rectangle(&source)
        } else {
            self.part_of(&source)
        };
        let size = from.size();
        let target = self.heap.pick(|it| match it.kind {
            _ if (it.kind == Kind::Svm) != (source.kind == Kind::Svm) => false,
            Kind::Image { width } => {
                !is_rect
                    && from.width % PIXEL == 0
                    && from.width <= width * PIXEL
                    && from.rows <= it.size() / (width * PIXEL)
            }
            _ => it.size() >= size,
        })?;
        // PoCL 3.1 crashes on any other copy that involves a sub-buffer.
        let is_plain = !is_rect && source.is_buffer() && target.is_buffer();
        if !is_plain && [source.kind, target.kind].contains(&Kind::SubBuffer) {
            return None;
        }
        let to = match target.kind {
            Kind::Image { width } => Part {
                offset: 0,
                pitch: width * PIXEL,
                ..from
            },
            _ => Part::line(self.script().roll(target.size() - size + 1), size),
        };
        let (start, end) = (
            source.bytes.start + from.offset,
            target.bytes.start + to.offset,
        );
        let is_within = source.storage == target.storage;
        if is_within
            && (from.rows > 1 || is_rect || !source.is_buffer() || start.abs_diff(end) < size)
        {
            return None;
        }
        let accesses = vec![
            self.heap.prepare(&source, from, false),
            self.heap.prepare(&target, to, true),
        ];
        let (a, b, offset, at) = (&source.name, &target.name, from.offset, to.offset);
        let (origin, region) = from.corners(if is_rect { 1 } else { PIXEL });
        let (past, corner) = (
            target.size() - size + 1,
            "(size_t[3]){0} ~ (size_t[]){9999, 0, 0} @ image-region",
        );
        let (function, arguments) = match (source.kind, target.kind) {
            (Kind::Svm, _) => (
                "SVMMemcpy",
                format!(
                    "BLOCKING; {b} + {at} ~ {a} + {offset} @ copy-overlap; {a} + {offset}; {size}"
                ),
            ),
            (Kind::Image { .. }, Kind::Image { .. }) => (
                "CopyImage",
                format!("{a}; {b}; {origin}; {corner}; {region}"),
            ),
            (Kind::Image { .. }, _) => (
                "CopyImageToBuffer",
                format!("{a}; {b}; {origin}; {region}; {at} ~ {past} @ buffer-range"),
            ),
            (_, Kind::Image { .. }) => (
                "CopyBufferToImage",
                format!("{a}; {b}; {offset}; {corner}; {region}"),
            ),
            _ if is_rect => (
                "CopyBufferRect",
                format!(
                    "{a}; {b}; {origin}; (size_t[]){{{at}, 0, 0}} ~ (size_t[]){{{past}, 0, 0}} @ rect-range; {region}; {}; 0; 0; 0",
                    from.pitch
                ),
            ),
            _ if a == b => (
                "CopyBuffer",
                format!("{a}; {b}; {offset}; {at} ~ {offset} @ copy-overlap; {size}"),
            ),
            _ => (
                "CopyBuffer",
                format!(
                    "{a}; {b} ~ NULL @ null-handle; {offset}; {at} ~ {past} @ buffer-range; {size}"
                ),
            ),
        };
        self.heap
            .order
            .enqueue(&format!("clEnqueue{function}"), &arguments, accesses, None);
        Some(())
    }

    fn map(&mut self) -> Option<()> {
        let writes = self.script().one_in(2);
        let memory = self.heap.pick(|it| it.lets_host(writes))?;
        let part = self.part_of(&memory);
        self.heap.map(&memory, part, writes);
        Some(())
    }

    fn unmap(&mut self) -> Option<()> {
        let memory = self.heap.pick(|_| true)?;
        self.heap.unmap(memory.storage);
        Some(())
    }

    /// Sets only the arguments that have changed.
    fn launch(&mut self) -> Option<()> {
        let serves =
            |it: &Memory, flag| !matches!(it.kind, Kind::Image { .. }) && !it.flags.contains(flag);
        let input = self.heap.pick(|it| serves(it, "CL_MEM_WRITE_ONLY"))?;
        let output = self
            .heap
            .pick(|it| serves(it, "CL_MEM_READ_ONLY") && it.storage != input.storage)?;
        let kernel = self.script().roll(KERNELS);
        let count = input.size().min(output.size());
        let mut accesses = Vec::new();
        for (index, memory) in [input, output].into_iter().enumerate() {
            let mut access = self.heap.prepare(&memory, Part::line(0, count), index == 1);
            access.bytes = memory.bytes;
            accesses.push(access);
            let name = memory.name;
            if std::mem::replace(&mut self.arguments[kernel][index], name.clone()) == name {
                continue;
            }
            let slot = format!("k{kernel}; {index} ~ 4 @ argument-index");
            match memory.kind {
                Kind::Svm => self
                    .script()
                    .run("clSetKernelArgSVMPointer", &format!("{slot}; {name}")),
                _ => self.script().run(
                    "clSetKernelArg",
                    &format!("{slot}; sizeof(cl_mem) ~ 4 @ argument-size; &{name}"),
                ),
            }
        }
        let empty = match self.device.takes_empty_local_memory {
            true => "",
            false => "~ 0 @ argument-size",
        };
        let script = self.script();
        script.run(
            "clSetKernelArg",
            &format!("k{kernel}; 2; 64 {empty}; NULL ~ host @ argument-kind"),
        );
        script.run(
            "clSetKernelArg",
            &format!("k{kernel}; 3; 4 ~ 8 @ argument-size; &(cl_uint[2]){{{count}}}"),
        );
        let arguments = format!(
            "k{kernel} ~ NULL @ null-handle; 1 ~ 0 @ work-dimensions; NULL; &(size_t){{{}}}; \
             &(size_t){{16}} ~ &(size_t){{1 << 20}} @ work-group-size",
            16 << script.roll(4)
        );
        self.heap
            .order
            .enqueue("clEnqueueNDRangeKernel", &arguments, accesses, None);
        Some(())
    }
}
