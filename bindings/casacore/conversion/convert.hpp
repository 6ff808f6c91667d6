// Writes a table anew, with all that lies in its directory, on other storage.
#pragma once

#include <casacore/tables/Tables/PlainTable.h>
#include <casacore/tables/Tables/Table.h>

namespace dropin
{

enum class Storage {
    shore_if_twinned, // subtables that is_convertible() refuses are copied as they are
    shore,            // whatever managers hold the cells
    stock             // the stock managers that the twins stand for
};

// Whether the table has cells on stock storage, and twins can take them all.
bool is_convertible(const casacore::PlainTable &table);

// Returns the number of columns, with those of the subtables. Virtual columns stay virtual.
size_t convert(const casacore::Table &source, const std::string &directory, Storage storage);

} // namespace dropin
