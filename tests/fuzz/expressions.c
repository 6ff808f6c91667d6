/* An expression, as `where` and as the step `compute`, on columns of every kind. */
#include <math.h>

#include "harness.h"

enum {
    ROWS = 8,
    WIDTH = 2
};

static void fill_store(void)
{
    static int64_t wholes[ROWS] = {0, 1, -1, INT64_MAX, INT64_MIN, 64, 1LL << 59, 7};
    static double reals[ROWS][WIDTH] = {{0, -0.0}, {NAN, 1}, {INFINITY, -INFINITY}, {1e300, 1e-300}, {0x1p63, -0x1p63}};
    static uint64_t offsets[ROWS + 1] = {0, 0, 1, 3, 3, 3, 4, 5, 6};
    static bool truths[ROWS] = {true};

    must(put("I", (shore_cells){SHORE_INT64, 0, {0}, ROWS, wholes, sizeof wholes}, "[]"));
    must(put("U", (shore_cells){SHORE_UINT64, 0, {0}, ROWS, wholes, sizeof wholes}, "[]"));
    must(put("S", (shore_cells){SHORE_INT8, 0, {0}, ROWS, wholes, ROWS}, "[]"));
    must(put("B", (shore_cells){SHORE_BOOL, 0, {0}, ROWS, truths, sizeof truths}, "[]"));
    must(put("D", (shore_cells){SHORE_FLOAT64, 0, {0}, ROWS, reals, sizeof reals / WIDTH}, "[]"));
    must(put("F", (shore_cells){SHORE_FLOAT32, 0, {0}, ROWS, reals, ROWS * sizeof(float)}, "[]"));
    must(put("A", (shore_cells){SHORE_FLOAT64, 1, {WIDTH}, ROWS, reals, sizeof reals}, "[]"));
    must(put("Z", (shore_cells){SHORE_COMPLEX128, 0, {0}, ROWS, reals, sizeof reals}, "[]"));
    must(put("T", (shore_cells){SHORE_STRING, 0, {0}, ROWS, "abcdef", offsets[ROWS], .offsets = offsets}, "[]"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    json_auto_t *text = json_stringn((const char *)data, size);

    pthread_once(&once, fill_store);
    if (text) {
        get("I", json_pack("{sO}", "where", text));
        get("D", json_pack("{s[{ss sO}]}", "process", "op", "compute", "expression", text));
    }
    return 0;
}
