/* Sets the HDF5 library up, and turns its identifiers and errors into scoped values and statuses. */
#include "library.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* The calls that clean up after a failure clear HDF5's error stack and errno, so both are noted when it happens. */
static struct {
    char cause[256];
    int number; /* errno, if the disk is to blame */
} failure;

/* Any other errno may be left over from a call that did not fail. */
static bool is_disk_error(int number)
{
    return number == ENOSPC || number == EDQUOT || number == EFBIG || number == EIO;
}

static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *number)
{
    (void)depth;

    /* Above "cannot find a plugin" comes the name of the filter that is missing. */
    if (failure.cause[0] || error->maj_num == H5E_PLUGIN)
        return 0;
    snprintf(failure.cause, sizeof failure.cause, "%s", error->desc ? error->desc : "");
    failure.number = error->maj_num == H5E_IO && is_disk_error(*(int *)number) ? *(int *)number : 0;
    return 0;
}

static herr_t note_failure(hid_t stack, void *context)
{
    int number = errno;

    (void)context;
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, &number);
}

bool library_catch_failures(void)
{
    /* HDF5's exit handler crashes on a file that could not be closed, as after a full disk. */
    H5dont_atexit();
    return H5Eset_auto2(H5E_DEFAULT, note_failure, NULL) >= 0;
}

void library_release(const hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
}

shore_status library_fail(const shore_host *host, const char *action, const char *object)
{
    if (failure.number)
        return host->fail_errno(failure.number, "cannot %s %s", action, object);
    return host->fail(SHORE_IO, "cannot %s %s: %s", action, object, failure.cause[0] ? failure.cause : "out of memory");
}

bool library_has_failed(void)
{
    return failure.cause[0] != '\0';
}

void library_forget_failure(void)
{
    failure.cause[0] = '\0';
    failure.number = 0;
}

hid_t library_file_access(const shore_file *file)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    struct stat status;

    /* The default driver refuses a file that has no name. */
    if (fstat(file->descriptor, &status) == 0 && status.st_nlink == 0)
        H5Pset_fapl_stdio(access);
    return access;
}

hid_t library_select(hid_t space, const shore_box *box)
{
    hsize_t start[SHORE_MAX_AXES];
    hsize_t count[SHORE_MAX_AXES];

    if (H5Sget_simple_extent_type(space) == H5S_SCALAR)
        return H5Screate(H5S_SCALAR);

    for (uint32_t axis = 0; axis < box->rank; axis++) {
        start[axis] = box->start[axis];
        count[axis] = box->count[axis];
    }
    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) < 0)
        return H5I_INVALID_HID;
    return H5Screate_simple((int)box->rank, count, NULL);
}
