/* Preloaded into the agent: at write number CRASH_AT to a journal, it does what CRASH_HOW says. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int writes;

/* The agent's children are not under test. */
__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }

static int is_journal(int fd) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/journal.jsonl");
}

ssize_t write(int fd, const void *bytes, size_t length) {
    if (!is_journal(fd) || ++writes < atoi(getenv("CRASH_AT"))) return syscall(SYS_write, fd, bytes, length);
    const char *how = getenv("CRASH_HOW");
    if (!strcmp(how, "DiskFull") || !strcmp(how, "DiskBrieflyFull")) {
        int since = writes - atoi(getenv("CRASH_AT"));
        if (since == 0) return syscall(SYS_write, fd, bytes, length / 2);
        if (since > 1 && !strcmp(how, "DiskBrieflyFull")) return syscall(SYS_write, fd, bytes, length);
        errno = ENOSPC;
        return -1;
    }
    if (!strcmp(how, "KillAfter")) syscall(SYS_write, fd, bytes, length);
    if (!strcmp(how, "KillHalfway")) syscall(SYS_write, fd, bytes, length / 2);
    return kill(getpid(), SIGKILL);
}
