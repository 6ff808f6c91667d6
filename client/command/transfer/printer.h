/* Prints the values in a window, however many, for people or as JSON. */
#ifndef SHORE_COMMAND_PRINTER_H
#define SHORE_COMMAND_PRINTER_H

#include "window.h"

shore_status printer_run(const struct window *window, bool as_json);

#endif
