use super::{passes, trips};

const RULE: &str = "svm-freed";
const BLOCK: &str = "char *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0); clEnqueueSVMMemFill(queue, block, host, 1, 4096, NO_EVENTS); clFinish(queue);";

#[test]
fn a_block_must_outlast_each_kind_of_command() {
    for (command, user) in [
        (
            "clEnqueueSVMMemcpy(queue, CL_FALSE, block + 8, host, 8, HELD);",
            "clEnqueueSVMMemcpy",
        ),
        (
            "clEnqueueWriteBuffer(queue, zeros(8), CL_FALSE, 0, 8, block, HELD);",
            "clEnqueueWriteBuffer",
        ),
        (
            "cl_kernel kernel = reader(); clSetKernelArgSVMPointer(kernel, 0, block + 128); clEnqueueTask(queue, kernel, HELD);",
            "a launch of kernel `first`",
        ),
        (
            "cl_kernel kernel = reader_of(zeros(4));
            clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof block, &block);
            clEnqueueTask(queue, kernel, HELD);",
            "a launch of kernel `first`",
        ),
    ] {
        let program =
            format!("{BLOCK}\n{command} finish_unless_wrong(); clSVMFree(context, block);");
        trips(RULE, &program)
            .says(&format!("that {user} may still use"))
            .says("2: allocated here");
    }
}

#[test]
fn a_launch_must_not_keep_an_argument_that_was_freed() {
    let program = format!(
        "{BLOCK} cl_kernel kernel = reader();
        clSetKernelArgSVMPointer(kernel, 0, block);
        if (WRONG) clSVMFree(context, block);
        clEnqueueTask(queue, kernel, HELD);
        finish_unless_wrong();"
    );
    trips(RULE, &program)
        .says("5: clEnqueueTask launches with an SVM block")
        .says("4: freed here");
}

#[test]
fn a_freed_block_is_not_copied_migrated_or_freed_again() {
    for (command, fact) in [
        (
            "clEnqueueSVMMemcpy(queue, CL_TRUE, host, block, 8, NO_EVENTS);",
            "is given",
        ),
        (
            "clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, block, NO_EVENTS);",
            "is given",
        ),
        (
            "clEnqueueSVMMigrateMem(queue, 1, (const void **)&block, NULL, 0, NO_EVENTS);",
            "is given",
        ),
        (
            "clEnqueueSVMFree(queue, 1, (void **)&block, NULL, NULL, HELD); finish_unless_wrong();",
            "frees",
        ),
    ] {
        let program = format!(
            "cl_mem buffer = zeros(8); {BLOCK}\nif (WRONG) clSVMFree(context, block);\n{command}"
        );
        trips(RULE, &program)
            .says(fact)
            .says("an SVM block of 4096 bytes")
            .says("3: freed here");
    }
}

#[test]
fn a_free_in_turn_waits_only_in_its_own_queue() {
    let program = format!(
        "{BLOCK} clEnqueueSVMMemFill(queue, block, host, 1, 64, HELD);
        cl_command_queue other = new_queue();
        clEnqueueSVMFree(WRONG ? other : queue, 1, (void **)&block, NULL, NULL, NO_EVENTS);
        finish_unless_wrong();"
    );
    trips(RULE, &program).says("4: clEnqueueSVMFree frees");
}

#[test]
fn a_freed_address_may_come_back_and_an_idle_block_may_go_while_others_work() {
    passes(&format!(
        "cl_kernel kernel = reader();
        for (int round = 0; round < 20; round++) {{
            {BLOCK} void *idle = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0);
            clSetKernelArgSVMPointer(kernel, 0, block);
            clEnqueueTask(queue, kernel, NO_EVENTS);
            clSVMFree(context, idle);
            clFinish(queue);
            clSVMFree(context, block);
        }}"
    ));
}
