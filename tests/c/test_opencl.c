/* Tests the OpenCL binding on the first device. Usage: test_opencl URL */
#include <shore_opencl.h>
#include <stdlib.h>

#include "device.h"

static cl_command_queue queue;
static cl_mem buffer;

void device_write(const void *bytes)
{
    assert_int_equal(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, DEVICE_BYTES, bytes, 0, NULL, NULL), CL_SUCCESS);
}

void device_read(void *bytes)
{
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, DEVICE_BYTES, bytes, 0, NULL, NULL), CL_SUCCESS);
}

shore_status device_put(shore_t *store, const shore_ref *at, const shore_cells *cells, size_t offset,
                        uint64_t *first_row)
{
    return shore_opencl_put(store, at, cells, queue, buffer, offset, first_row, NULL);
}

shore_status device_get(shore_t *store, const shore_ref *at, shore_cells *cells, size_t offset, const char *options)
{
    return shore_opencl_get(store, at, cells, queue, buffer, offset, options);
}

static void the_size_of_the_buffer_is_known(void **state)
{
    shore_cells cells = table_cells();
    size_t last = DEVICE_BYTES - sizeof table_values;

    cells.data = NULL;
    assert_status(device_put(*state, &whole_column, &cells, last + 1, NULL), SHORE_INVALID);
    assert_status(shore_opencl_put(*state, &whole_column, &cells, queue, NULL, 0, NULL, NULL), SHORE_INVALID);
    assert_status(device_get(*state, &whole_column, &(shore_cells){0}, last + 1, NULL), SHORE_TOO_SMALL);
    assert_ok(device_get(*state, &whole_column, &(shore_cells){0}, last, NULL));
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {STORE_TEST(the_size_of_the_buffer_is_known)};
    cl_platform_id platform;
    cl_device_id device;

    if (count != 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, DEVICE_BYTES, NULL, NULL);

    int failed = run_device_tests(arguments[1]);
    return failed + cmocka_run_group_tests(tests, NULL, NULL);
}
