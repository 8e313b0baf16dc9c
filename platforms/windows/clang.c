/* A clang.exe for the tests. It starts the clang within the zig.exe beside it, with the headers beside it. */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>
#include <shlwapi.h>

int main(void) {
    static wchar_t folder[MAX_PATH], line[1 << 15];
    GetModuleFileNameW(NULL, folder, MAX_PATH);
    PathRemoveFileSpecW(folder);
    swprintf(line, ARRAYSIZE(line), L"\"%ls\\zig.exe\" clang -resource-dir \"%ls\" %ls", folder, folder, PathGetArgsW(GetCommandLineW()));

    STARTUPINFOW startup;
    PROCESS_INFORMATION process;
    DWORD status;
    GetStartupInfoW(&startup);
    if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process)) {
        fprintf(stderr, "clang: zig.exe did not start: error %lu\n", GetLastError());
        return 127;
    }
    WaitForSingleObject(process.hProcess, INFINITE);
    GetExitCodeProcess(process.hProcess, &status);
    return status;
}
