// Chooses the ShoreStMan that takes the place of a stock manager.
#pragma once

#include <casacore/tables/Tables/TableDesc.h>

#include "manager.hpp"

namespace dropin
{

// Not for virtual engines, columns in memory, managers of other makers, or hypercolumns with coordinates or ids.
bool has_twin(const casacore::DataManager &manager, const casacore::TableDesc &desc);

// The manager need not have been opened.
std::unique_ptr<Manager> make_twin(const casacore::DataManager &manager, const casacore::String &name);

// While one exists, its thread's new tables keep the managers that they ask for.
struct NoTwins {
    NoTwins();
    NoTwins(const NoTwins &) = delete;
    NoTwins &operator=(const NoTwins &) = delete;
    ~NoTwins();

    static bool is_wanted();
};

} // namespace dropin
