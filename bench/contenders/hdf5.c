/* HDF5 at its fastest: a contiguous dataset of known size, never filled, with no filter or checksum.
 * With the parallel library each rank writes independently. */
#include "contender.h"
#include "instruments.h"

#include <err.h>
#include <hdf5.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE_SIZE = 4096,
    SCALAR_SIEVE_SIZE = 1 << 20
};

struct contender {
    hid_t file;
    hid_t dataset;
    hid_t type;
    hid_t file_space;
    hid_t row_space;
    hsize_t row_shape[3];
};

const bool contender_syncs = false;

static hid_t check(hid_t result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "HDF5 failed");
    return result;
}

static hid_t element_type(const struct table *table)
{
    if (table->ndim == 0)
        return check(H5Tcopy(H5T_NATIVE_INT64));

    hid_t type = check(H5Tcreate(H5T_COMPOUND, 2 * sizeof(float)));
    check(H5Tinsert(type, "r", 0, H5T_NATIVE_FLOAT));
    check(H5Tinsert(type, "i", sizeof(float), H5T_NATIVE_FLOAT));
    return type;
}

static hid_t open_file(const struct table *table, bool writing)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/table.h5", table->directory);

    /* The sieve buffer gathers scalars, but costs larger rows a copy, and a read before each write. */
    hid_t access = check(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_sieve_buf_size(access, table->ndim == 0 ? SCALAR_SIEVE_SIZE : 0));
    check(H5Pset_alignment(access, PAGE_SIZE, PAGE_SIZE));
#ifdef H5_HAVE_PARALLEL
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
#endif

    hid_t file = writing ? H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access) : H5Fopen(path, H5F_ACC_RDONLY, access);
    check(H5Pclose(access));
    return check(file);
}

static hid_t create_dataset(const struct contender *contender)
{
    hid_t creation = check(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));

    hid_t dataset =
        H5Dcreate2(contender->file, "DATA", contender->type, contender->file_space, H5P_DEFAULT, creation, H5P_DEFAULT);
    check(H5Pclose(creation));
    return dataset;
}

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);
    int rank = (int)table->ndim + 1;

    *contender = (struct contender){.row_shape = {1, table->shape[0], table->shape[1]}};
    contender->file = open_file(table, writing);
    contender->type = element_type(table);
    contender->row_space = check(H5Screate_simple(rank, contender->row_shape, NULL));
    contender->file_space =
        check(H5Screate_simple(rank, (hsize_t[]){table->rows, table->shape[0], table->shape[1]}, NULL));
    contender->dataset = check(writing ? create_dataset(contender) : H5Dopen2(contender->file, "DATA", H5P_DEFAULT));
    return contender;
}

static hid_t select_row(const struct contender *contender, uint64_t row)
{
    hsize_t start[] = {row, 0, 0};

    check(H5Sselect_hyperslab(contender->file_space, H5S_SELECT_SET, start, NULL, contender->row_shape, NULL));
    return contender->file_space;
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    hid_t selection = select_row(contender, row);

    check(H5Dwrite(contender->dataset, contender->type, contender->row_space, selection, H5P_DEFAULT, cell));
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    hid_t selection = select_row(contender, row);

    check(H5Dread(contender->dataset, contender->type, contender->row_space, selection, H5P_DEFAULT, cell));
}

void contender_flush(struct contender *contender)
{
    check(H5Fflush(contender->file, H5F_SCOPE_LOCAL));
}

void contender_close(struct contender *contender)
{
    check(H5Dclose(contender->dataset));
    check(H5Sclose(contender->file_space));
    check(H5Sclose(contender->row_space));
    check(H5Tclose(contender->type));
    check(H5Fclose(contender->file));
    free(contender);
}
