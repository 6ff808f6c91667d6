// Elements as casacore holds them in memory, without their C++ type.
#include "elements.hpp"

#include "types.hpp"

namespace dropin
{

ElementType::ElementType(shore_datatype type)
    : datatype(type), is_text(shore_datatype_size(type) == 0),
      size(is_text ? sizeof(casacore::String) : shore_datatype_size(type))
{
}

ElementType ElementType::of(casacore::DataType type)
{
    return visit_type(type, [](auto *, shore_datatype datatype) { return ElementType(datatype); });
}

void ElementType::clear(void *to, size_t count) const
{
    if (is_text)
        std::fill_n(static_cast<casacore::String *>(to), count, casacore::String());
    else
        memset(to, 0, count * size);
}

bool ElementType::are_equal(const void *one, const void *other, size_t count) const
{
    const auto *texts = static_cast<const casacore::String *>(one);

    return is_text ? std::equal(texts, texts + count, static_cast<const casacore::String *>(other))
                   : memcmp(one, other, count * size) == 0;
}

Elements::Elements(const ElementType &type, size_t count)
{
    if (type.is_text)
        texts_.resize(count);
    else
        numbers_.reset(new char[count * type.size]);
}

} // namespace dropin
