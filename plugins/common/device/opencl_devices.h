/* Finds an OpenCL device by its number. They count through all platforms, in the order of `clinfo -l`. */
#ifndef SHORE_DEVICE_OPENCL_DEVICES_H
#define SHORE_DEVICE_OPENCL_DEVICES_H

#include <CL/cl.h>
#include <sys/param.h>

#define NO_OPENCL_DEVICE "there is no OpenCL device %u: the installed drivers offer %u"

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64
};

/* NULL if there are too few. */
static inline cl_device_id opencl_find_device(uint64_t number, cl_uint *offered)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count = 0;

    *offered = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < MIN(platform_count, MOST_PLATFORMS) && *offered < MOST_DEVICES; i++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - *offered, devices + *offered, &count);
        *offered = MIN(*offered + count, MOST_DEVICES);
    }
    return number < *offered ? devices[number] : NULL;
}

#endif
