// A table's directory with the pointer in it.
#include "home.hpp"

#include <unistd.h>

#include "../cells/failure.hpp"

extern "C" {
#include "client/table_directory/attach.h"
}

namespace dropin
{
namespace
{

// No store has this URL, and no directory that names it outlasts its placement.
constexpr const char *PLACEMENT_URL = "placement://";

thread_local Placement *placement;

} // namespace

Placement::Placement(shore_t *handle, std::string top_directory, std::string top_doid, Json call_options)
    : store(handle, PLACEMENT_URL), directory(std::move(top_directory)), doid(std::move(top_doid)),
      options(std::move(call_options))
{
    placement = this;
}

Placement::~Placement()
{
    placement = nullptr;
}

template <typename Call> shore_status Home::with_table(Call call)
{
    table tie = {directory_.c_str(), store_->handle, pointer_.give()};

    const shore_status status = call(&tie);
    *pointer_.receive() = tie.pointer;
    return status;
}

bool Home::is_one(const std::string &directory)
{
    return access((directory + "/" TABLE_POINTER).c_str(), F_OK) == 0;
}

Home Home::create(const std::string &directory)
{
    const char *doid = placement && placement->directory == directory ? placement->doid.c_str() : nullptr;
    json_t *options = doid ? placement->options.get() : nullptr;
    Home home;

    home.directory_ = directory;
    home.store_ = placement ? &placement->store : &Store::for_new_tables();
    check(home.with_table([&](table *tie) { return table_create(tie, home.store_->url.c_str(), doid, options); }));
    return home;
}

void Home::attach(const Placement &placed)
{
    table tie = {placed.directory.c_str(), placed.store.handle};

    const shore_status status = attach_table(&tie, PLACEMENT_URL, placed.doid.c_str(), placed.options.get(), nullptr);
    json_decref(tie.pointer);
    check(status);
}

Home Home::claim(const std::string &directory, Json &report)
{
    Home home;

    home.directory_ = directory;
    check(table_read_pointer(directory.c_str(), home.pointer_.receive()));
    const bool is_placed = placement && home.pointer_["url"].text() == PLACEMENT_URL;
    home.store_ = is_placed ? &placement->store : &Store::named_by(home.pointer_);
    check(home.with_table([&](table *tie) { return table_claim(tie, report.receive()); }));
    return home;
}

void Home::abandon() const
{
    unlink((directory_ + "/" TABLE_POINTER).c_str());
    unlink((directory_ + "/" TABLE_GUARD).c_str());
}

void Home::advance()
{
    check(with_table(table_advance));
}

bool Home::describe(json_int_t revision, const Json &files, const Json &managers, const Json &options)
{
    const shore_status status = with_table(
        [&](table *tie) { return table_describe(tie, revision, files.get(), managers.get(), options.get()); });

    if (status != SHORE_CHANGED)
        check(status);
    return status == SHORE_OK;
}

void Home::write_files(const Json &files) const
{
    check(table_write_own_files(directory_.c_str(), files.get()));
}

Object Home::object() const
{
    return {*store_, pointer_["doid"].text(), pointer_["options"]};
}

} // namespace dropin
