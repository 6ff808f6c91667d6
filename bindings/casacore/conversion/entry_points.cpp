// `shore import` and `shore export` of casacore tables.
#include <filesystem>

#include <shore/builtin/casacore.h>

#include "../manager/session.hpp"
#include "../manager/twins.hpp"
#include "convert.hpp"

namespace dropin
{
namespace
{

template <typename Work> shore_status report_failure(char *error, size_t error_size, Work work)
{
    try {
        register_shorestman();
        const NoTwins no_twins;
        work();
        return SHORE_OK;
    } catch (const Failure &failure) {
        snprintf(error, error_size, "%s", failure.reason().c_str());
        return failure.status;
    } catch (const std::exception &failure) {
        snprintf(error, error_size, "%s", failure.what());
        return SHORE_IO;
    }
}

std::string directory_in(const char *scratch)
{
    return std::filesystem::absolute(scratch) / "table";
}

} // namespace
} // namespace dropin

shore_status shore_casacore_import(shore_t *store, const char *directory, const char *doid, const char *scratch,
                                   size_t *columns, char *error, size_t error_size)
{
    using namespace dropin;

    return report_failure(error, error_size, [&] {
        const Placement placement(store, directory_in(scratch), doid, Json::parse(R"({"draft": true})"));
        const casacore::Table source(std::filesystem::absolute(directory).string());

        *columns = convert(source, placement.directory, Storage::shore);
        if (!Home::is_one(placement.directory))
            throw Failure(SHORE_UNSUPPORTED, std::string(directory) + " has no stored column");
    });
}

shore_status shore_casacore_export(shore_t *store, const char *doid, const char *options, const char *directory,
                                   const char *scratch, char *error, size_t error_size)
{
    using namespace dropin;

    return report_failure(error, error_size, [&] {
        const Placement placement(store, directory_in(scratch), doid, options ? Json::parse(options) : Json::object());

        Home::attach(placement);
        convert(casacore::Table(placement.directory), std::filesystem::absolute(directory), Storage::stock);
    });
}
