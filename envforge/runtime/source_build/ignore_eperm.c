// Preloaded into a rebuild. The image's files are writable by any UID but belong to root, and CMake gives
// up if it cannot set the mode or time of a file that it installs, even one that is up to date.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>

#define FORGIVING(name, parameters, arguments)                        \
  int name parameters {                                               \
    int(*real) parameters = (int(*) parameters)dlsym(RTLD_NEXT, #name); \
    int status = real arguments;                                      \
    return status && errno == EPERM ? 0 : status;                     \
  }

FORGIVING(chmod, (const char *path, mode_t mode), (path, mode))
FORGIVING(fchmod, (int file, mode_t mode), (file, mode))
FORGIVING(fchmodat, (int folder, const char *path, mode_t mode, int flags), (folder, path, mode, flags))
FORGIVING(utimensat, (int folder, const char *path, const struct timespec times[2], int flags),
          (folder, path, times, flags))
