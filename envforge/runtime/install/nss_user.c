/* An NSS module that names the caller's own UID and GID. It changes no file, and needs no privilege. */
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <unistd.h>

enum nss_status _nss_envforge_getpwuid_r(uid_t uid, struct passwd *entry, char *text, size_t size, int *error) {
    if (uid != getuid()) return NSS_STATUS_NOTFOUND;
    *entry = (struct passwd){"dev", "x", uid, getgid(), "", "/home/dev", "/bin/bash"};
    return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_envforge_getgrgid_r(gid_t gid, struct group *entry, char *text, size_t size, int *error) {
    static char *no_members[] = {0};
    if (gid != getgid()) return NSS_STATUS_NOTFOUND;
    *entry = (struct group){"dev", "x", gid, no_members};
    return NSS_STATUS_SUCCESS;
}
