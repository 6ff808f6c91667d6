// Brings what other processes have changed in a table's description into the table that is open here.
#pragma once

#include <set>

#include "description.hpp"

namespace dropin
{

// `base` is what this process last loaded or saved. New columns are added, and their names put into `added`. A keyword
// takes their value unless it was changed here too. It throws if they removed or renamed a column.
void merge_description(casacore::PlainTable &table, const Description &base, const Description &theirs,
                       std::set<std::string> &added);

} // namespace dropin
