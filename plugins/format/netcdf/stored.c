/* Asks HDF5 how much of a netCDF-4 variable there is. */
#include "stored.h"

/* That of a variable which has a dimension's name, but is not its coordinate. */
#define RENAMED "_nc4_non_coord_"

hid_t stored_open(const shore_file *file)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    /* The default driver refuses a file that has no name. */
    H5Pset_fapl_stdio(access);
    hid_t root = H5Fopen(file->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    return root;
}

static bool is_unlimited(int group, int dimension)
{
    int ids[NC_MAX_DIMS] = {0};
    int count = 0;

    if (nc_inq_unlimdims(group, &count, NULL) == NC_NOERR && count <= NC_MAX_DIMS)
        nc_inq_unlimdims(group, &count, ids);
    for (int i = 0; count <= NC_MAX_DIMS && i < count; i++) {
        if (ids[i] == dimension)
            return true;
    }
    return nc_inq_grp_parent(group, &group) == NC_NOERR && is_unlimited(group, dimension);
}

static hid_t open_dataset(hid_t root, int group, int variable)
{
    char renamed[sizeof RENAMED + NC_MAX_NAME] = RENAMED;
    char *name = renamed + strlen(RENAMED);
    size_t length = 0;

    nc_inq_varname(group, variable, name);
    nc_inq_grpname_len(group, &length);
    SHORE_AUTO_FREE char *path = calloc(length + 1, 1);
    if (!path || nc_inq_grpname_full(group, NULL, path) != NC_NOERR)
        return H5I_INVALID_HID;

    hid_t parent = H5Gopen2(root, path, H5P_DEFAULT);
    hid_t dataset = H5Dopen2(parent, H5Lexists(parent, renamed, H5P_DEFAULT) > 0 ? renamed : name, H5P_DEFAULT);
    H5Gclose(parent);
    return dataset;
}

bool stored_lengths(const shore_file *file, int group, int variable, uint64_t *lengths)
{
    int dimensions[NC_MAX_VAR_DIMS];
    hsize_t stored[H5S_MAX_RANK];
    bool is_affected = false;
    int rank = 0;

    memset(lengths, UINT8_MAX, SHORE_MAX_AXES * sizeof *lengths);
    nc_inq_var(group, variable, NULL, NULL, &rank, dimensions, NULL);
    for (int axis = 1; axis < rank; axis++)
        is_affected |= is_unlimited(group, dimensions[axis]);
    if (!is_affected)
        return true;

    hid_t root = stored_open(file);
    hid_t dataset = open_dataset(root, group, variable);
    hid_t space = H5Dget_space(dataset);
    bool is_found = H5Sget_simple_extent_dims(space, stored, NULL) == rank;
    for (int axis = 0; is_found && axis < rank; axis++)
        lengths[axis] = stored[axis];
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(root);
    return is_found;
}
