// Copies the cells of a column to the one of that name in a table with as many rows.
#pragma once

#include <casacore/tables/Tables/Table.h>

namespace dropin
{

// Memory stays bounded, also for a cell as large as an image.
void copy_column(const casacore::Table &from, const casacore::Table &to, const casacore::String &name);

} // namespace dropin
