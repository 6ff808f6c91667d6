// Elements as casacore holds them in memory, without their C++ type.
#pragma once

#include <casacore/casa/BasicSL/String.h>
#include <casacore/casa/Utilities/DataType.h>
#include <shore/types.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

namespace dropin
{

// An element of SHORE_STRING or SHORE_BYTES is a casacore::String. Any other is plain bytes.
struct ElementType {
    explicit ElementType(shore_datatype type);

    // Throws for a type that no column can have.
    static ElementType of(casacore::DataType type);

    void copy(void *to, const void *from, size_t count) const
    {
        if (is_text)
            std::copy_n(static_cast<const casacore::String *>(from), count, static_cast<casacore::String *>(to));
        else
            memcpy(to, from, count * size);
    }
    void clear(void *to, size_t count) const;
    bool are_equal(const void *one, const void *other, size_t count) const;

    shore_datatype datatype;
    bool is_text;
    size_t size;
};

class Elements
{
  public:
    Elements() = default;

    // Numbers start with any value.
    Elements(const ElementType &type, size_t count);

    // Null if there are none.
    char *data()
    {
        return texts_.empty() ? numbers_.get() : reinterpret_cast<char *>(texts_.data());
    }

  private:
    std::unique_ptr<char[]> numbers_;
    std::vector<casacore::String> texts_;
};

} // namespace dropin
