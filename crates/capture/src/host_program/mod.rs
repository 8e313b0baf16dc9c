//! Writes `main.c`, which runs a capture with nothing but OpenCL.

use crate::description::{Argument, Capture, Form, Given, Memory, MemoryKind};
use crate::npy::element_type;
use clwhy_api::constants::*;
use itertools::Itertools;
use std::fmt::Write;

/// A C string.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).join(""))
}

/// Text that cannot end a comment or continue a line.
fn remark(text: &str) -> String {
    let is_safe = |it: char| it.is_ascii_graphic() && !"/\\?".contains(it);
    text.chars()
        .map(|it| if is_safe(it) { it } else { ' ' })
        .collect()
}

fn sizes(all: &[u64]) -> String {
    format!("(size_t[]){{{}}}", all.iter().join(", "))
}

fn constant(family: &clwhy_api::Family, value: u32) -> String {
    // Older headers lack the names of extensions.
    let is_core = |name: &&str| {
        !["_INTEL", "_EXT", "_KHR", "_IMG", "_ARM", "_QCOM"]
            .iter()
            .any(|it| name.ends_with(it))
    };
    family
        .name(value.into())
        .filter(is_core)
        .map_or(format!("{value:#x}"), String::from)
}

fn access(flags: u64) -> &'static str {
    match flags {
        CL_MEM_READ_ONLY => "CL_MEM_READ_ONLY",
        CL_MEM_WRITE_ONLY => "CL_MEM_WRITE_ONLY",
        _ => "CL_MEM_READ_WRITE",
    }
}

/// As `compare` in `helpers.c` takes it.
fn layout(memory: &Memory) -> String {
    let marks = memory
        .padding()
        .into_iter()
        .map(|it| if it { '.' } else { 'x' });
    marks.pad_using(1, |_| 'x').collect()
}

struct Writer<'a> {
    capture: &'a Capture,
    body: String,
}

macro_rules! line {
    ($writer:expr, $($text:tt)*) => { _ = writeln!($writer.body, "    {}", format_args!($($text)*)) };
}

impl Writer<'_> {
    fn program(&mut self) {
        let program = &self.capture.program;
        for (index, unit) in program.units.iter().enumerate() {
            let (file, options) = (quoted(&unit.file), quoted(&unit.options));
            let (name, how) = match program.link_options {
                None => (
                    "program".into(),
                    format!("clBuildProgram(program, 1, &device, {options}, NULL, NULL)"),
                ),
                Some(_) => (
                    format!("unit{index}"),
                    format!(
                        "clCompileProgram(unit{index}, 1, &device, {options}, 0, NULL, NULL, NULL, NULL)"
                    ),
                ),
            };
            let create = match program.form {
                Form::Source => {
                    "clCreateProgramWithSource(context, 1, (const char **)&code, &size, &status)"
                }
                Form::Il => "clCreateProgramWithIL(context, code, size, &status)",
                Form::Binary => {
                    "clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&code, NULL, &status)"
                }
            };
            line!(self, "code = load({file}, &size);");
            line!(self, "CREATE(cl_program {name}, {create});");
            line!(self, "built({name}, device, {how});");
        }
        if let Some(options) = &program.link_options {
            let (count, units) = (
                program.units.len(),
                (0..program.units.len())
                    .map(|it| format!("unit{it}"))
                    .join(", "),
            );
            line!(self, "cl_program units[] = {{{units}}};");
            line!(
                self,
                "CREATE(cl_program program, clLinkProgram(context, 1, &device, {}, {count}, units, NULL, NULL, &status));",
                quoted(options)
            );
        }
        line!(
            self,
            "CREATE(cl_kernel kernel, clCreateKernel(program, {}, &status));\n",
            quoted(&self.capture.kernel)
        );
    }

    fn memory(&mut self) {
        let capture = self.capture;
        for (index, memory) in capture.memory.iter().enumerate() {
            let (size, flags) = (memory.size, access(capture.flags_of(index)));
            line!(
                self,
                "char *data{index} = load_array({}, {size});",
                quoted(&memory.before.file)
            );
            match (&memory.kind, memory.image()) {
                (MemoryKind::Shared { .. }, _) => {
                    line!(
                        self,
                        "char *memory{index} = clSVMAlloc(context, CL_MEM_READ_WRITE, {size}, 0);"
                    );
                    line!(
                        self,
                        "CHECK(memory{index} ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);"
                    );
                }
                (_, Some(image)) => {
                    let ([order, ty], [_, width, height, depth, layers, ..]) =
                        (image.format, image.description(0));
                    let (order, ty, kind) = (
                        constant(&CHANNEL_ORDERS, order),
                        constant(&CHANNEL_TYPES, ty),
                        constant(&MEM_TYPES, image.mem_type),
                    );
                    line!(self, "cl_image_format format{index} = {{{order}, {ty}}};");
                    line!(
                        self,
                        "cl_image_desc shape{index} = {{{kind}, {width}, {height}, {depth}, {layers}}};"
                    );
                    let mut data = (" | CL_MEM_COPY_HOST_PTR", format!("data{index}"));
                    if image.mem_type == CL_MEM_OBJECT_IMAGE1D_BUFFER {
                        line!(
                            self,
                            "CREATE(shape{index}.buffer, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, {size}, data{index}, &status));"
                        );
                        data = ("", "NULL".into());
                    }
                    line!(
                        self,
                        "CREATE(cl_mem memory{index}, clCreateImage(context, {flags}{}, &format{index}, &shape{index}, {}, &status));",
                        data.0,
                        data.1
                    );
                }
                _ => line!(
                    self,
                    "CREATE(cl_mem memory{index}, clCreateBuffer(context, {flags} | CL_MEM_COPY_HOST_PTR, {size}, data{index}, &status));"
                ),
            }
        }
        if capture.has_pointers {
            let blocks = self
                .blocks()
                .map(|(index, address, size)| {
                    format!("{{{address:#x}, {size}, (cl_ulong)memory{index}}}")
                })
                .join(", ");
            let starts = self.blocks().map(|it| format!("memory{}", it.0)).join(", ");
            line!(self, "Block blocks[] = {{{blocks}, {{0}}}};");
            line!(self, "void *starts[] = {{{starts}}};");
            line!(
                self,
                "CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof starts, starts));"
            );
        }
        for (index, _, size) in self.blocks() {
            self.move_pointers(&format!("data{index}, {size}"), "FORWARD");
            line!(
                self,
                "CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, memory{index}, data{index}, {size}, 0, NULL, NULL));"
            );
        }
        self.body.push('\n');
    }

    /// Each with its index, the address that it had and its size.
    fn blocks(&self) -> std::vec::IntoIter<(usize, u64, u64)> {
        let blocks = self
            .capture
            .memory
            .iter()
            .enumerate()
            .filter_map(|(index, it)| match it.kind {
                MemoryKind::Shared { address } => Some((index, address, it.size)),
                _ => None,
            });
        Vec::from_iter(blocks).into_iter()
    }

    fn move_pointers(&mut self, bytes: &str, way: &str) {
        if self.capture.has_pointers {
            line!(self, "move_pointers({bytes}, blocks, {way});");
        }
    }

    fn argument(&mut self, index: usize, argument: &Argument) {
        let declared = remark(format!("{} {}", argument.declared, argument.name).trim());
        let mut note = String::new();
        let (size, value) = match &argument.given {
            Given::Value { bytes } => {
                let number =
                    element_type(&argument.declared).filter(|it| it.size() == bytes.len() as u64);
                note.extend(number.map(|it| format!(" = {}", it.show(bytes))));
                line!(
                    self,
                    "unsigned char value{index}[] = {{{}}};",
                    bytes.iter().join(", ")
                );
                self.move_pointers(&format!("value{index}, sizeof value{index}"), "FORWARD");
                (format!("sizeof value{index}"), format!("value{index}"))
            }
            Given::Local { size } => (size.to_string(), "NULL".into()),
            Given::Null => ("sizeof(cl_mem)".into(), "NULL".into()),
            &Given::Sampler {
                normalized,
                addressing,
                filter,
            } => {
                let (normalized, addressing, filter) = (
                    u8::from(normalized),
                    constant(&ADDRESSING_MODES, addressing),
                    constant(&FILTER_MODES, filter),
                );
                line!(
                    self,
                    "CREATE(cl_sampler sampler{index}, clCreateSampler(context, {normalized}, {addressing}, {filter}, &status));"
                );
                ("sizeof(cl_sampler)".into(), format!("&sampler{index}"))
            }
            &Given::Memory {
                memory,
                offset,
                size,
                flags,
            } => match &self.capture.memory[memory] {
                whole if matches!(whole.kind, MemoryKind::Shared { .. }) => {
                    return line!(
                        self,
                        "CHECK(clSetKernelArgSVMPointer(kernel, {index}, memory{memory} + {offset})); /* {declared} */"
                    );
                }
                whole if whole.size == size => {
                    ("sizeof(cl_mem)".into(), format!("&memory{memory}"))
                }
                _ => {
                    line!(
                        self,
                        "cl_buffer_region region{index} = {{{offset}, {size}}};"
                    );
                    line!(
                        self,
                        "CREATE(cl_mem part{index}, clCreateSubBuffer(memory{memory}, {}, CL_BUFFER_CREATE_TYPE_REGION, &region{index}, &status));",
                        access(flags)
                    );
                    ("sizeof(cl_mem)".into(), format!("&part{index}"))
                }
            },
        };
        line!(
            self,
            "CHECK(clSetKernelArg(kernel, {index}, {size}, {value})); /* {declared}{note} */"
        );
    }

    fn launch(&mut self) {
        let capture = self.capture;
        let offset = if capture.global_offset.iter().any(|it| *it > 0) {
            sizes(&capture.global_offset)
        } else {
            "NULL".into()
        };
        let (global, local) = (
            sizes(&capture.global_size),
            capture.local_size.as_deref().map_or("NULL".into(), sizes),
        );
        self.body.push('\n');
        line!(
            self,
            "CHECK(clEnqueueNDRangeKernel(queue, kernel, {}, {offset}, {global}, {local}, 0, NULL, NULL));",
            capture.global_size.len()
        );
        line!(self, "CHECK(clFinish(queue));\n");
        line!(self, "int is_same = 1;");
        for (index, memory) in capture.memory.iter().enumerate() {
            let (Some(after), size) = (&memory.after, memory.size) else {
                continue;
            };
            match (&memory.kind, memory.image()) {
                (MemoryKind::Shared { .. }, _) => {
                    line!(
                        self,
                        "CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, data{index}, memory{index}, {size}, 0, NULL, NULL));"
                    );
                    self.move_pointers(&format!("data{index}, {size}"), "BACK");
                }
                (_, Some(image)) => line!(
                    self,
                    "CHECK(clEnqueueReadImage(queue, memory{index}, CL_TRUE, {}, {}, 0, 0, data{index}, 0, NULL, NULL));",
                    sizes(&[0; 3]),
                    sizes(&image.extent)
                ),
                _ => line!(
                    self,
                    "CHECK(clEnqueueReadBuffer(queue, memory{index}, CL_TRUE, 0, {size}, data{index}, 0, NULL, NULL));"
                ),
            }
            line!(
                self,
                "is_same &= compare(data{index}, {}, {size}, {});",
                quoted(&after.file),
                quoted(&layout(memory))
            );
        }
    }
}

pub fn write(capture: &Capture) -> String {
    let mut writer = Writer {
        capture,
        body: String::new(),
    };
    writer.program();
    writer.memory();
    capture
        .arguments
        .iter()
        .enumerate()
        .for_each(|(index, it)| writer.argument(index, it));
    writer.launch();
    let has_ended = capture.memory.iter().all(|it| it.after.is_some());
    let (ending, verdict) = match has_ended {
        true => (
            "It exits with 0 if the memory then has the bytes that it had there.",
            r#"is_same ? "the results are as captured" : "the results differ""#,
        ),
        false => (
            "The launch did not end there, so there are no results to compare with.",
            r#""the launch has ended""#,
        ),
    };
    let (kernel, device, driver) = (
        remark(&capture.kernel),
        remark(&capture.device),
        remark(&capture.driver),
    );
    format!(
        "/* Runs launch {} of the kernel `{kernel}` again. It was captured on\n * {device}, with driver {driver}.\n * {ending}\n *\n \
         *     cc main.c -lOpenCL && ./a.out [PART OF A DEVICE'S NAME]\n */\n{}{}\nint main(int argc, char **argv) {{\n    \
         cl_int status;\n    size_t size;\n    char *code;\n    cl_device_id device = find_device(argc > 1 ? argv[1] : {}, argc > 1);\n    \
         CREATE(cl_context context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));\n    \
         CREATE(cl_command_queue queue, clCreateCommandQueue(context, device, 0, &status));\n\n{}    puts({verdict});\n    return !is_same;\n}}\n",
        capture.launch,
        include_str!("helpers.c"),
        if capture.has_pointers {
            include_str!("pointers.c")
        } else {
            ""
        },
        quoted(&capture.device),
        writer.body,
    )
}
