// Shows casacore's records to programs that have no casacore, and keeps a manager's settings.
#pragma once

#include <casacore/casa/Containers/Record.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "../cells/json.hpp"

namespace dropin
{

// The attribute, of the object and of each column, that shows its keywords. table.dat holds the exact ones.
constexpr const char *KEYWORDS = "keywords";

// Arrays are flat lists. Large ones are left out. A subtable is its path from `directory`.
Json keywords_to_json(const casacore::TableRecord &keywords, const std::string &directory);

// Keeps the strings, the integers and the lists of integers.
Json settings_to_json(const casacore::Record &settings);
casacore::Record settings_from_json(const Json &settings);

} // namespace dropin
