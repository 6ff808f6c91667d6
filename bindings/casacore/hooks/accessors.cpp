// Lets the accessors of the stock managers be made for their twins.
#include <casacore/tables/DataMan/ISMBase.h>
#include <casacore/tables/DataMan/IncrStManAccessor.h>
#include <casacore/tables/DataMan/SSMBase.h>
#include <casacore/tables/DataMan/StandardStManAccessor.h>
#include <casacore/tables/DataMan/TiledStMan.h>
#include <casacore/tables/DataMan/TiledStManAccessor.h>
#include <casacore/tables/Tables/ColumnSet.h>

#include "../manager/manager.hpp"
#include "hooks.hpp"

namespace dropin
{
namespace
{

// casacore's constructor finds the stand-in where the twin was. Names and properties are then the twin's again.
template <typename Accessor, void (*HookTable::*construct)(Accessor &, const Table &, const String &, bool)>
void construct_accessor(Accessor &self, const Table &table, const String &name, bool by_column)
{
    Manager *twin = as_manager(table.findDataManager(name, by_column));
    if (!twin) {
        (stock.*construct)(self, table, name, by_column);
        return;
    }

    DataManager &stand_in = twin->stand_in();
    Block<void *> &managers = static_cast<PlainTable *>(twin->table().baseTablePtr())->colSetPtr_p->blockDataMan_p;
    void *&place = *std::find(managers.begin(), managers.end(), twin);

    const auto restore = [&](void *) { place = twin; };
    const std::unique_ptr<void, decltype(restore)> restorer(place = &stand_in, restore);
    (stock.*construct)(self, twin->table(), twin->dataManagerName(), false);
    self.itsDataManager = twin;
}

} // namespace

void hook_accessors(HookTable &table)
{
    table.access_tiled = construct_accessor<ROTiledStManAccessor, &HookTable::access_tiled>;
    table.access_tiled_base = construct_accessor<ROTiledStManAccessor, &HookTable::access_tiled_base>;
    table.access_standard = construct_accessor<ROStandardStManAccessor, &HookTable::access_standard>;
    table.access_standard_base = construct_accessor<ROStandardStManAccessor, &HookTable::access_standard_base>;
    table.access_incremental = construct_accessor<ROIncrementalStManAccessor, &HookTable::access_incremental>;
    table.access_incremental_base = construct_accessor<ROIncrementalStManAccessor, &HookTable::access_incremental_base>;
}

} // namespace dropin
