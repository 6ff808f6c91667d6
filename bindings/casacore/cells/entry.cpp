// The bytes that stand for a cell whose shape cannot be told from its column.
#include "entry.hpp"

#include <string_view>

#include "failure.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "entries are copied as they are in memory");

namespace dropin
{
namespace
{

void append_count(std::string &entry, uint64_t count)
{
    entry.append(reinterpret_cast<const char *>(&count), sizeof count);
}

std::string_view take_bytes(std::string_view &rest, size_t size)
{
    if (size > rest.size())
        throw Failure(SHORE_DAMAGED, "a cell with a shape of its own is cut short");

    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
}

uint64_t take_count(std::string_view &rest)
{
    uint64_t count = 0;

    memcpy(&count, take_bytes(rest, sizeof count).data(), sizeof count);
    return count;
}

Shape take_shape(std::string_view &rest)
{
    const uint64_t axes = take_count(rest);
    std::string_view lengths = take_bytes(rest, axes > rest.size() ? SIZE_MAX : axes * sizeof(uint64_t));
    Shape shape(axes);

    for (size_t axis = axes; axis-- > 0;)
        shape[axis] = static_cast<ssize_t>(take_count(lengths));
    return shape;
}

} // namespace

casacore::String make_entry(const Shape &shape, const ElementType &type, const char *elements)
{
    const size_t count = elements ? shape.product() : 0;
    casacore::String entry;
    std::string &bytes = entry;

    append_count(bytes, shape.size());
    for (size_t axis = shape.size(); axis-- > 0;)
        append_count(bytes, shape[axis]);

    if (!type.is_text && count > 0)
        bytes.append(elements, count * type.size);
    for (size_t i = 0; type.is_text && i < count; i++) {
        const std::string &text = reinterpret_cast<const casacore::String *>(elements)[i];
        append_count(bytes, text.size());
        bytes += text;
    }
    return entry;
}

Shape entry_shape(const casacore::String &entry)
{
    std::string_view rest(entry.data(), entry.size());

    return take_shape(rest);
}

void entry_elements(const casacore::String &entry, const ElementType &type, char *to)
{
    std::string_view rest(entry.data(), entry.size());
    const size_t count = take_shape(rest).product();

    if (rest.empty()) {
        type.clear(to, count);
    } else if (!type.is_text) {
        memcpy(to, take_bytes(rest, count * type.size).data(), count * type.size);
    } else {
        for (size_t i = 0; i < count; i++) {
            std::string &text = reinterpret_cast<casacore::String *>(to)[i];
            text = take_bytes(rest, take_count(rest));
        }
    }
}

} // namespace dropin
