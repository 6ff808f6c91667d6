/* Uses the HDF5 library from any thread, and has it lay segments out. */
#include "files.h"

#include <pthread.h>

/* The library need not be thread-safe, and a forked child must not find it locked. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* How the program that has loaded this plugin wants HDF5's errors to be reported. */
static H5E_auto2_t own_handler;
static void *own_context;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void watch_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

void files_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    lock();
    H5dont_atexit(); /* which must come before any other call */
    H5Eget_auto2(H5E_DEFAULT, &own_handler, &own_context);
    library_catch_failures();
    library_forget_failure();
}

void files_leave(void)
{
    H5Eset_auto2(H5E_DEFAULT, own_handler, own_context);
    unlock();
}

hid_t files_datatype(shore_datatype datatype)
{
    json_auto_t *type =
        json_pack("{ss si}", "datatype", shore_datatype_name(datatype), "width", (int)shore_datatype_size(datatype));

    return type ? type_build(type) : H5I_INVALID_HID;
}

hid_t files_space(uint64_t rows, const shore_layout *layout)
{
    hsize_t shape[1 + SHORE_MAX_DIMS] = {rows};

    for (uint32_t axis = 0; axis < layout->ndim; axis++)
        shape[1 + axis] = layout->shape[axis];
    return H5Screate_simple(1 + (int)layout->ndim, shape, NULL);
}

static bool add_cells(hid_t file, uint64_t rows, const shore_layout *layout)
{
    AUTO_ID datatype = files_datatype(layout->datatype);
    AUTO_ID space = files_space(rows, layout);
    AUTO_ID creation = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    AUTO_ID cells = H5Dcreate2(file, CELLS_DATASET, datatype, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    return H5Dget_offset(cells) == HEADER_SIZE;
}

/* All metadata fits in the first block that the library sets aside for it, which so becomes the header. */
shore_status files_format_segment(const shore_host *host, const char *path, uint64_t rows, const shore_layout *layout)
{
    files_enter();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_meta_block_size(access, HEADER_SIZE);
    H5Pset_small_data_block_size(access, 0);

    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    bool made = file >= 0 && add_cells(file, rows, layout);
    made &= file >= 0 && H5Fclose(file) >= 0;
    H5Pclose(access);

    shore_status status = made ? SHORE_OK : library_fail(host, "create", path);
    if (!made && !library_has_failed())
        host->fail(status, "this HDF5 library does not put the cells of %s at byte %d", path, (int)HEADER_SIZE);
    files_leave();
    return status;
}
