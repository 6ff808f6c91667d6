// The bytes that stand for a cell whose shape cannot be told from its column.
#pragma once

#include "section.hpp"

namespace dropin
{

// An entry is the number of axes and their lengths, in C order, and then perhaps the elements, each string after its
// length. All those counts have 64 bits. Numbers are little-endian. Functions throw for a damaged entry.

// `elements` may be null.
casacore::String make_entry(const Shape &shape, const ElementType &type, const char *elements);

Shape entry_shape(const casacore::String &entry);

// They are zero if the entry has none.
void entry_elements(const casacore::String &entry, const ElementType &type, char *to);

} // namespace dropin
