/* A backend with a buffer in a device's memory for each extent.
 *
 * The buffers belong to the process, so every handle on the store sees them, and they outlast the handles.
 */
#ifndef SHORE_DEVICE_HOLDINGS_H
#define SHORE_DEVICE_HOLDINGS_H

#include <shore/backend.h>

#define LARGEST_BUFFER SHORE_MIB(16)

/* What a plugin supplies. Its callbacks are thread-safe, and its state lasts as long as the process. */
struct driver {
    /* Takes the device with this number, and says what it is and how many bytes of memory it has. */
    shore_status (*start)(const shore_host *host, uint64_t number, void **device, char *name, size_t size,
                          uint64_t *memory);
    shore_status (*store)(const shore_host *host, void *device, const void *data, size_t size, void **buffer);
    shore_status (*fetch)(const shore_host *host, void *device, void *buffer, uint64_t offset, void *target,
                          size_t size);
    void (*discard)(void *device, void *buffer);
};

shore_status holdings_open(const shore_host *host, json_t *config, const struct driver *driver, void **instance);

/* Callbacks. */
shore_status holdings_attach(void *instance, const char *identity, bool create);
shore_status holdings_write(void *instance, const shore_payload *payload, shore_locator *locator);
shore_status holdings_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size);
shore_status holdings_remove(void *instance, const shore_locator *locator);
shore_status holdings_list(void *instance, shore_file_visitor *visit, void *context);
shore_status holdings_examine(void *instance, char *detail, size_t size);

/* For a descriptor, whose `close` is free. */
#define HOLDINGS_CALLBACKS                                                                                          \
    .kind = SHORE_BACKEND_VOLATILE, .largest_file = LARGEST_BUFFER, .write = holdings_write, .read = holdings_read, \
    .remove = holdings_remove, .list = holdings_list, .examine = holdings_examine, .attach = holdings_attach

#endif
