/* `parent PROGRAM ARGUMENT...` starts that program, and waits for it. It does not use OpenCL itself. */
#include <stdio.h>

#ifdef _WIN32
#include <process.h>

static int run(char **command) { return _spawnv(_P_WAIT, command[0], (const char *const *)command); }
#else
#include <spawn.h>
#include <sys/wait.h>

extern char **environ;

static int run(char **command) {
    pid_t child;
    int status;
    if (posix_spawn(&child, command[0], NULL, NULL, command, environ) != 0) return -1;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
#endif

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    printf("the child ended with %d\n", run(argv + 1));
    return 0;
}
