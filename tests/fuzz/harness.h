/* What the fuzz targets share. scripts/fuzz runs them under libFuzzer, and replay.c on the inputs that are kept. */
#ifndef SHORE_FUZZ_HARNESS_H
#define SHORE_FUZZ_HARNESS_H

#include <shore/builtin/services.h>

#include "core/engine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts with the thread's error unless the status is SHORE_OK. */
void must(shore_status status);

/* The same one each time, in a temporary directory that goes when the program exits. */
struct engine *open_engine(void);

/* Takes over the dictionary. `cells` may be NULL. */
shore_status run(json_t *dictionary, shore_cells *cells);

/* Puts rows from 0 on in a column of the object "o", with the steps in a JSON list. */
shore_status put(const char *column, shore_cells cells, const char *steps);

/* Gets from that column, with the options in a new JSON object, and drops the result. */
shore_status get(const char *column, json_t *options);

/* Takes the input's first byte, or 0. */
uint8_t take_byte(shore_bytes *input);

/* A damaged copy of sound bytes, in memory of its exact size, which the caller frees. The input says where it is cut,
 * and then which bytes change. So each try gets as far into a parser as the sound bytes do. */
shore_bytes damage(shore_bytes sound, shore_bytes input);

#endif
