/* The header of a .npy file: a Python literal, and the dtype in it. */
#include "harness.h"
#include "plugins/format/npy/dtype.h"
#include "plugins/format/npy/literal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SHORE_AUTO_FREE char *text = strndup((const char *)data, size);
    json_auto_t *header = literal_parse(text, size % 2);
    json_t *descr = json_object_get(header, "descr");
    json_auto_t *type = descr ? dtype_parse(descr) : NULL;

    dtype_is_shape(json_object_get(header, "shape"));
    if (type && !*shore_type_text(type, "unsupported"))
        shore_type_size(type);
    return 0;
}
