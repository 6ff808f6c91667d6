// Elements as casacore holds them in memory, without their C++ type.
#include "elements.hpp"

#include <map>

#include "failure.hpp"

namespace dropin
{

ElementType::ElementType(shore_datatype type)
    : datatype(type), is_text(shore_datatype_size(type) == 0),
      size(is_text ? sizeof(casacore::String) : shore_datatype_size(type))
{
}

ElementType ElementType::of(casacore::DataType type)
{
    static constexpr std::pair<casacore::DataType, shore_datatype> types[] = {
        {casacore::TpBool, SHORE_BOOL},           {casacore::TpUChar, SHORE_UINT8},
        {casacore::TpShort, SHORE_INT16},         {casacore::TpUShort, SHORE_UINT16},
        {casacore::TpInt, SHORE_INT32},           {casacore::TpUInt, SHORE_UINT32},
        {casacore::TpInt64, SHORE_INT64},         {casacore::TpFloat, SHORE_FLOAT32},
        {casacore::TpDouble, SHORE_FLOAT64},      {casacore::TpComplex, SHORE_COMPLEX64},
        {casacore::TpDComplex, SHORE_COMPLEX128}, {casacore::TpString, SHORE_STRING},
    };

    for (const auto &[theirs, ours] : types) {
        if (theirs == type)
            return ElementType(ours);
    }
    throw Failure(SHORE_UNSUPPORTED, "a stored column cannot have casacore's data type " + std::to_string(type));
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
