// Chooses the ShoreStMan that takes the place of a stock manager.
#include "twins.hpp"

#include <casacore/tables/DataMan/ISMBase.h>
#include <casacore/tables/DataMan/SSMBase.h>

namespace dropin
{
namespace
{

thread_local int no_twins_scopes;

// These two would open their files to give their SPEC.
casacore::Record stock_spec(const casacore::DataManager &manager)
{
    casacore::Record spec;

    if (const auto *standard = dynamic_cast<const casacore::SSMBase *>(&manager)) {
        if (standard->itsBucketSize > 0)
            spec.define("BUCKETSIZE", standard->itsBucketSize);
        else
            spec.define("BUCKETROWS", standard->itsBucketRows);
        spec.define("PERSCACHESIZE", standard->itsPersCacheSize);
    } else if (const auto *incremental = dynamic_cast<const casacore::ISMBase *>(&manager)) {
        spec.define("BUCKETSIZE", incremental->bucketSize_p);
        spec.define("PERSCACHESIZE", incremental->persCacheSize_p);
    } else {
        spec = manager.dataManagerSpec();
    }
    return spec;
}

} // namespace

bool has_twin(const casacore::DataManager &manager, const casacore::TableDesc &desc)
{
    casacore::Vector<casacore::String> data;
    casacore::Vector<casacore::String> coordinates;
    casacore::Vector<casacore::String> ids;

    if (!Manager::can_stand_for(manager.dataManagerType()))
        return false;
    if (manager.dataManagerType().startsWith("Tiled") && desc.isHypercolumn(manager.dataManagerName()))
        desc.hypercolumnDesc(manager.dataManagerName(), data, coordinates, ids);
    return ids.empty() && std::all_of(coordinates.begin(), coordinates.end(), std::mem_fn(&casacore::String::empty));
}

std::unique_ptr<Manager> make_twin(const casacore::DataManager &manager, const casacore::String &name)
{
    casacore::Record spec = stock_spec(manager);

    if (manager.dataManagerType() != MANAGER_TYPE)
        spec.define(STOCK_TYPE, manager.dataManagerType());
    return std::make_unique<Manager>(name, spec);
}

NoTwins::NoTwins()
{
    no_twins_scopes++;
}

NoTwins::~NoTwins()
{
    no_twins_scopes--;
}

bool NoTwins::is_wanted()
{
    return no_twins_scopes > 0;
}

} // namespace dropin
