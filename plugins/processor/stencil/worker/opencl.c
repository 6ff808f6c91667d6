/* Runs a built function as a kernel on an OpenCL device, with a work-item for each element. */
#include <dlfcn.h>
#include <stdlib.h>

#include "../../../common/device/opencl_devices.h"
#include "runner.h"

/* The kernel's arguments. */
enum {
    BLOCK,
    WINDOWS,
    TABLES,
    RESULT,
    FAULTS,
    ARGUMENTS
};

/* Groups of one size, since a driver may compile the kernel anew for each. */
enum {
    GROUP_SIZE = 64
};

static struct {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffers[ARGUMENTS];
    size_t sizes[ARGUMENTS];
} own;

static void check(cl_int code, const char *action)
{
    if (code != CL_SUCCESS)
        give_up("OpenCL cannot %s: error %d", action, code);
}

static _Noreturn void report_build(cl_program program, cl_device_id device)
{
    size_t size = 0;

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    give_up("it does not compile as OpenCL C: %s", log ? log : "");
}

void runner_open(void *library, const shore_stencil_function *function, const char *device)
{
    const char *source = dlsym(library, "shore_stencil_source");
    unsigned number = (unsigned)strtoul(device, NULL, 10);
    cl_uint offered;
    cl_int code;

    (void)function;
    if (!source)
        give_up("it has no kernel for a device; build it with `shore-stencil --opencl`");
    cl_device_id id = opencl_find_device(number, &offered);
    if (!id)
        give_up(NO_OPENCL_DEVICE, number, offered);

    own.context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    check(code, "use the device");
    own.queue = clCreateCommandQueue(own.context, id, 0, &code);
    check(code, "use the device");
    cl_program program = clCreateProgramWithSource(own.context, 1, &source, NULL, &code);
    check(code, "take the source");
    if (clBuildProgram(program, 1, &id, "", NULL, NULL) != CL_SUCCESS)
        report_build(program, id);
    own.kernel = clCreateKernel(program, "shore_stencil", &code);
    check(code, "make the kernel");
}

static void reserve(cl_uint argument, size_t size)
{
    cl_int code;

    if (own.buffers[argument] && size <= own.sizes[argument])
        return;
    if (own.buffers[argument])
        clReleaseMemObject(own.buffers[argument]);
    own.sizes[argument] = MAX(size, 1);
    own.buffers[argument] = clCreateBuffer(own.context, CL_MEM_READ_WRITE, own.sizes[argument], NULL, &code);
    check(code, "make a buffer");
    check(clSetKernelArg(own.kernel, argument, sizeof(cl_mem), &own.buffers[argument]), "pass a buffer");
}

/* The data must stay until the next download. */
static void upload(cl_uint argument, const void *data, size_t size)
{
    reserve(argument, size);
    if (size > 0)
        check(clEnqueueWriteBuffer(own.queue, own.buffers[argument], CL_FALSE, 0, size, data, 0, NULL, NULL),
              "write a buffer");
}

static void download(cl_uint argument, void *data, size_t size)
{
    check(clEnqueueReadBuffer(own.queue, own.buffers[argument], CL_TRUE, 0, size, data, 0, NULL, NULL),
          "read a buffer");
}

uint64_t runner_run(const shore_stencil_function *function, const struct request *request, char *area,
                    const char *tables)
{
    const shore_stencil_block *block = &request->block;
    size_t length = (size_t)block->count[block->axes - 1];
    size_t lines = 1;
    uint64_t faults = 0;

    for (int64_t axis = 0; axis + 1 < block->axes; axis++)
        lines *= (size_t)block->count[axis];
    size_t size = lines * length * shore_datatype_size((shore_datatype)function->signature.datatype);

    if (!own.buffers[TABLES])
        upload(TABLES, tables, (size_t)request->tables_size);
    upload(BLOCK, block, sizeof *block);
    upload(WINDOWS, area, (size_t)request->result_offset);
    upload(FAULTS, &faults, sizeof faults);
    reserve(RESULT, size);
    check(clEnqueueNDRangeKernel(own.queue, own.kernel, 2, NULL, (size_t[]){roundup(length, GROUP_SIZE), lines},
                                 (size_t[]){GROUP_SIZE, 1}, 0, NULL, NULL),
          "run the kernel");
    download(RESULT, area + request->result_offset, size);
    download(FAULTS, &faults, sizeof faults);
    return faults;
}
