//! Short pieces of machine code that stand before a function of another's.

/// Lays out a [`Caller`](crate::arch::Caller) at the stack pointer, with the selector from `x9`.
macro_rules! push_caller {
    () => {
        "stp x0, x1, [sp, -80]!
        .cfi_def_cfa_offset 80
        stp x2, x3, [sp, 16]
        stp x4, x5, [sp, 32]
        stp x6, x7, [sp, 48]
        stp x9, x30, [sp, 64]
        .cfi_offset x30, -8"
    };
}
pub(crate) use push_caller;

/// The address of a stub in a table of `$rows` by `$columns`. Each goes on to `$target` with its
/// selector in `x9`: its row times 256, plus its column.
macro_rules! numbered_stub {
    ($rows:expr, $columns:expr, $target:path, $index:expr) => {{
        const SIZE: usize = 12;
        #[unsafe(naked)]
        unsafe extern "C" fn stubs() {
            std::arch::naked_asm!(
                ".set clwhy_stub, 0",
                ".rept {rows} * {columns}",
                "bti c",
                "movz x9, ((clwhy_stub / {columns}) << 8) + (clwhy_stub % {columns})",
                "b {target}",
                ".set clwhy_stub, clwhy_stub + 1",
                ".endr",
                rows = const $rows,
                columns = const $columns,
                target = sym $target,
            )
        }
        stubs as *const () as usize + $index * SIZE
    }};
}
pub(crate) use numbered_stub;

/// Makes a function of any parameters. It asks `$choose`, an `extern "C" fn(&mut Caller) -> usize`,
/// where to go, and jumps there with the arguments and the stack as its caller left them.
macro_rules! detour {
    ($(#[$attribute:meta])* fn $name:ident => $choose:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "bti c",
                $crate::arch::push_caller!(),
                "mov x0, sp",
                "sub sp, sp, 144",
                ".cfi_adjust_cfa_offset 144",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
                r"str q\number, [sp, 16 * \number]",
                ".endr",
                "str x8, [sp, 128]", // where a large result goes
                "bl {choose}",
                "mov x16, x0",
                "ldr x8, [sp, 128]",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
                r"ldr q\number, [sp, 16 * \number]",
                r"ldr x\number, [sp, 144 + 8 * \number]",
                ".endr",
                "ldr x30, [sp, 144 + 72]",
                "add sp, sp, 144 + 80",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x30",
                "br x16",
                ".cfi_endproc",
                choose = sym $choose,
            )
        }
    };
}
pub(crate) use detour;

/// Exports a function of up to three parameters. It jumps to the one that `$slot` holds, which gets
/// a [`ReturnSlot`](super::ReturnSlot) as its fourth.
macro_rules! export_through_slot {
    ($name:ident, $slot:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "bti c",
                "mov x3, sp",
                "mov x4, x30",
                "adrp x16, {slot}",
                "ldr x16, [x16, :lo12:{slot}]",
                "br x16",
                slot = sym $slot,
            )
        }
    };
}
pub(crate) use export_through_slot;

/// The body of a naked function of up to four parameters. It jumps to `$target`, which gets a
/// [`ReturnSlot`](super::ReturnSlot) as its fifth and `$index` as its sixth.
macro_rules! jump_with_index {
    ($target:path, $index:expr) => {
        std::arch::naked_asm!(
            "bti c", "mov x4, sp", "mov x5, x30", "mov x6, {}", "b {}", const $index, sym $target,
        )
    };
}
pub(crate) use jump_with_index;

/// Exports a function like `execl`. `$target` gets the first argument, and the others as an array.
macro_rules! export_variadic {
    ($name:ident, $target:path) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "bti c",
                // They end right below those that came on the stack.
                "stp x30, x1, [sp, -64]!",
                ".cfi_def_cfa_offset 64",
                ".cfi_offset x30, -64",
                "stp x2, x3, [sp, 16]",
                "stp x4, x5, [sp, 32]",
                "stp x6, x7, [sp, 48]",
                "add x1, sp, 8",
                "bl {}",
                "ldr x30, [sp], 64",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                sym $target,
            )
        }
    };
}
pub(crate) use export_variadic;
