# The doctor on Windows's chain. These leave the registry as it is, since all checks share it.

check_the_doctor_finds_the_driver_in_the_registry() {
    clwhy doctor --time-limit 120
    ended_with 0
    said 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' 'registry -> C:\intel\intelocl64.dll' 'builds and runs a kernel'
    never_said '['
}

check_the_doctor_names_what_is_wrong_with_a_dll() {
    echo 'int help(void) { return 0; }' >helper.c
    echo 'int help(void); int clGetPlatformIDs(void) { return help(); }' >needy.c
    x86_64-w64-mingw32-gcc -shared helper.c -o helper.dll
    x86_64-w64-mingw32-gcc -shared needy.c helper.dll -o OpenCL.dll
    x86_64-w64-mingw32-objcopy -O pei-i386 helper.dll narrow.dll
    rm helper.dll
    clwhy doctor --time-limit 120 --loader OpenCL.dll
    ended_with 1
    said 'error[loader-broken]' 'needs helper.dll, which is not found' 'system32\OpenCL.dll'
    clwhy doctor --time-limit 120 --loader narrow.dll
    said 'error[loader-broken]' 'built for 32-bit x86'
}

# Wine runs every program as administrator.
check_the_doctor_knows_that_an_administrators_variable_is_ignored() {
    OCL_ICD_FILENAMES='C:\Users\Bo Li\driver.dll' clwhy doctor --time-limit 120 --markdown
    said 'warning[variable-ignored]' 'runs as administrator' 'C:\Users\<user>\driver.dll'
    never_said 'Bo Li'
}
