/* Reverses the byte order of a field's elements. */
#ifndef SHORE_COMMAND_RECORDS_BYTE_ORDER_H
#define SHORE_COMMAND_RECORDS_BYTE_ORDER_H

#include "record.h"

/* `data` holds `size` bytes of packed elements. */
void byte_order_swap(const struct field *field, char *data, size_t size);

#endif
