/* Writes a file of virtual datasets, which show columns by pointing into segments. */
#include "publish.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "files.h"

struct selection {
    shore_run run;
    const shore_range *box;
    uint32_t ndim;
};

static uint64_t first_source_row(const shore_mapping *mapping)
{
    const shore_extent *extent = mapping->extent;

    return extent->locator.offset / (extent->size / extent->rows) + mapping->skip;
}

/* Many small puts then make one mapping. */
static bool continues(const shore_mapping *mapping, const shore_mapping *next)
{
    const shore_extent *one = mapping->extent;
    const shore_extent *other = next->extent;

    return mapping->hole_count == 0 && next->hole_count == 0 && one->locator.writer == other->locator.writer &&
           one->locator.file == other->locator.file && shore_same_box(one->box, other->box, one->ndim) &&
           next->run.row == mapping->run.row + mapping->run.rows &&
           first_source_row(next) == first_source_row(mapping) + mapping->run.rows;
}

/* What has no stride is one block, since a file may list a selection's blocks one by one. */
static void select_box(hid_t space, H5S_seloper_t operation, struct selection selection)
{
    hsize_t start[1 + SHORE_MAX_DIMS];
    hsize_t stride[1 + SHORE_MAX_DIMS];
    hsize_t count[1 + SHORE_MAX_DIMS];
    hsize_t block[1 + SHORE_MAX_DIMS];

    for (uint32_t axis = 0; axis <= selection.ndim; axis++) {
        shore_range range = axis ? selection.box[axis - 1] : (shore_range){selection.run.row, selection.run.rows, 1};
        start[axis] = range.start;
        stride[axis] = range.step;
        count[axis] = range.step == 1 ? 1 : range.count;
        block[axis] = range.step == 1 ? range.count : 1;
    }
    H5Sselect_hyperslab(space, operation, start, stride, count, block);
}

static void add_mapping(const struct directory *directory, hid_t creation, hid_t space, shore_layout cell,
                        const shore_mapping *mapping)
{
    const shore_extent *extent = mapping->extent;
    shore_layout stored = shore_layout_of_box(&cell, extent->box);
    uint64_t first = first_source_row(mapping);
    AUTO_ID source = files_space(first + mapping->run.rows, &stored);
    shore_range whole[SHORE_MAX_DIMS];

    shore_whole_box(&stored, whole);
    select_box(space, H5S_SELECT_SET, (struct selection){mapping->run, extent->box, cell.ndim});
    select_box(source, H5S_SELECT_SET, (struct selection){{first, mapping->run.rows}, whole, cell.ndim});
    for (const shore_hole *hole = mapping->holes; hole < mapping->holes + mapping->hole_count; hole++) {
        shore_run in_source = {first + hole->run.row - mapping->run.row, hole->run.rows};
        select_box(space, H5S_SELECT_NOTB, (struct selection){hole->run, hole->box, cell.ndim});
        select_box(source, H5S_SELECT_NOTB, (struct selection){in_source, hole->in_extent, cell.ndim});
    }
    H5Pset_virtual(creation, space, name_segment(directory, &extent->locator).text, CELLS_DATASET, source);
}

/* HDF5 gives the fill value, and no error, wherever it cannot open a segment. NaN at least does not pass for a value.
 */
static void fill_with_nan(hid_t creation, hid_t datatype, shore_datatype of)
{
    if (of == SHORE_FLOAT32 || of == SHORE_COMPLEX64)
        H5Pset_fill_value(creation, datatype, (float[]){NAN, NAN});
    else if (of == SHORE_FLOAT64 || of == SHORE_COMPLEX128)
        H5Pset_fill_value(creation, datatype, (double[]){NAN, NAN});
}

static void add_column(const struct directory *directory, hid_t file, const shore_mapped_column *column)
{
    AUTO_ID datatype = files_datatype(column->layout.datatype);
    AUTO_ID space = files_space(column->rows, &column->layout);
    AUTO_ID creation = H5Pcreate(H5P_DATASET_CREATE);
    AUTO_ID linking = H5Pcreate(H5P_LINK_CREATE);

    for (size_t i = 0; i < column->count && !library_has_failed();) {
        shore_mapping mapping = column->mappings[i++];
        while (i < column->count && continues(&mapping, &column->mappings[i]))
            mapping.run.rows += column->mappings[i++].run.rows;
        add_mapping(directory, creation, space, column->layout, &mapping);
    }

    fill_with_nan(creation, datatype, column->layout.datatype);
    H5Pset_create_intermediate_group(linking, true);
    H5Pset_char_encoding(linking, H5T_CSET_UTF8);
    H5Sselect_all(space);
    hid_t dataset = H5Dcreate2(file, column->path, datatype, space, linking, creation, H5P_DEFAULT);
    library_release(&dataset);
}

static shore_status write_file(const struct directory *directory, const char *path, const shore_mapped_column *columns,
                               size_t count)
{
    files_enter();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    for (size_t i = 0; i < count && !library_has_failed(); i++)
        add_column(directory, file, &columns[i]);
    if (file >= 0)
        H5Fclose(file);
    H5Pclose(access);

    shore_status status = library_has_failed() ? library_fail(directory->host, "write", path) : SHORE_OK;
    files_leave();
    return status;
}

static shore_status put_in_place(const struct directory *directory, const char *draft, const char *path)
{
    int file = open(draft, O_RDONLY | O_CLOEXEC);
    int number = file >= 0 && fsync(file) == 0 && rename(draft, path) == 0 && fsync(directory->file) == 0 ? 0 : errno;

    if (file >= 0)
        close(file);
    return number == 0 ? SHORE_OK : directory->host->fail_errno(number, "cannot write %s", path);
}

/* It lies beside the segments, where HDF5 looks for them, so the directory can be moved. */
shore_status publish_columns(const struct directory *directory, const char *name, const shore_mapped_column *columns,
                             size_t count, char *path, size_t size)
{
    const shore_host *host = directory->host;
    char final[PATH_MAX + NAME_MAX];
    char draft[sizeof final];

    snprintf(final, sizeof final, "%s/published-%s.h5", directory->path, name);
    snprintf(draft, sizeof draft, "%s/.published.partial", directory->path);
    if (!columns && (unlink(final) == 0 ? fsync(directory->file) != 0 : errno != ENOENT))
        return host->fail_errno(errno, "cannot remove %s", final);
    if (!columns)
        return SHORE_OK;

    snprintf(path, size, "%s", final);
    unlink(draft);
    shore_status status = directory_room(directory) > 0 ? write_file(directory, draft, columns, count)
                                                        : host->fail_errno(ENOSPC, "cannot write %s", final);
    if (status == SHORE_OK)
        status = put_in_place(directory, draft, final);
    unlink(draft);
    return status;
}
