/* Uses OpenCL, and does what its argument names. */
#include "device.h"
#include <string.h>
#include <windows.h>

static void work(void) {
    int data[64] = {0};
    cl_mem buffer = clCreateBuffer(context, 0, sizeof data, NULL, NULL);
    must(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL), "the write");
    clReleaseMemObject(buffer);
    /* Intel's driver throws an exception here, and catches it. */
    const char *source = "kernel void present(void) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    must(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "the build");
    printf("absent: %d\n", !clCreateKernel(program, "absent", NULL));
    clReleaseProgram(program);
}

static void leak(void) {
    for (int i = 0; i < 80; i++) {
        cl_mem buffer = clCreateBuffer(context, 0, sizeof i, NULL, NULL);
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof i, &i, 0, NULL, NULL);
    }
}

static void mistake(void) { clCreateBuffer(context, 0, 0, NULL, NULL); }

static DWORD WINAPI on_thread(void *job) {
    ((void (*)(void))job)();
    return 0;
}

static void on_small_thread(void (*job)(void)) {
    HANDLE thread = CreateThread(NULL, 64 << 10, on_thread, job, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    WaitForSingleObject(thread, INFINITE);
}

static void *first_fiber;

static void WINAPI on_fiber(void *job) {
    ((void (*)(void))job)();
    SwitchToFiber(first_fiber);
}

static void on_small_fiber(void (*job)(void)) {
    first_fiber = ConvertThreadToFiber(NULL);
    SwitchToFiber(CreateFiberEx(0, 64 << 10, 0, on_fiber, job));
}

static char *page;
static int exceptions;

static LONG WINAPI open_page(EXCEPTION_POINTERS *exception) {
    DWORD old;
    if (exception->ExceptionRecord->ExceptionCode >> 31 == 0) return EXCEPTION_CONTINUE_SEARCH;
    exceptions++;
    VirtualProtect(page, 1, PAGE_READWRITE, &old);
    return EXCEPTION_CONTINUE_EXECUTION;
}

static void survive_exception(void) {
    AddVectoredExceptionHandler(1, open_page);
    page = VirtualAlloc(NULL, 1, MEM_COMMIT, PAGE_NOACCESS);
    *(volatile char *)page = 1;
}

static int read_early(int waits) {
    int *data = calloc(1024, sizeof *data);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4096, data, NULL);
    must(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4096, data, 0, NULL, NULL), "the read");
    if (waits) clFinish(queue);
    int first = data[0];
    clFinish(queue);
    clReleaseMemObject(buffer);
    free(data);
    return first;
}

static void overflow_block(void) {
    char *small = malloc(100);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 104, small, NULL);
    clReleaseMemObject(buffer);
}

static DWORD WINAPI press_ctrl_c(void *unused) {
    Sleep(1500);
    return GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) && unused;
}

static void hang(void) {
    cl_event never = clCreateUserEvent(context, NULL);
    CreateThread(NULL, 0, press_ctrl_c, NULL, 0, NULL);
    clWaitForEvents(1, &never);
}

static void start_without_environment(char *command) {
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    char environment[4096];
    environment[sprintf(environment, "PATH=%s", getenv("PATH")) + 1] = 0;
    __typeof__(&CreateProcessA) create = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "CreateProcessA");
    create(NULL, command, NULL, NULL, TRUE, CREATE_SUSPENDED, environment, NULL, &start, &child);
    printf("suspended: %lu\n", ResumeThread(child.hThread));
    WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);
    open_device();
    for (int i = 1; i < count; i++) {
#define WAY(name) if (!strcmp(arguments[i], name))
        WAY("thread") on_small_thread(work);
        WAY("thread-mistake") on_small_thread(mistake);
        WAY("fiber") on_small_fiber(work);
        WAY("fiber-mistake") on_small_fiber(mistake);
        WAY("survive") survive_exception();
        WAY("read-late") read_early(1);
        WAY("read-early") read_early(0);
        WAY("overflow-block") overflow_block();
        WAY("leak") leak();
        WAY("return") return 0;
        WAY("exit-well") exit(0);
        WAY("abort") abort();
        WAY("terminate") TerminateProcess(GetCurrentProcess(), 0);
        WAY("exit") exit(1000);
        WAY("hang") hang();
        WAY("start") start_without_environment(arguments[++i]);
    }
    printf("exceptions: %d\n", exceptions);
    close_device();
    return 0;
}
