// Makes the calls on a table's object.
#include "object.hpp"

#include "failure.hpp"

extern "C" {
#include "client/library.h"
}

namespace dropin
{
namespace
{

// Both are JSON: an object that is not empty, and further members.
std::string with_members(const std::string &options, const std::string &members)
{
    return "{" + members + "," + options.substr(1);
}

// Cells are cached, and put again with a part changed, so no step may alter them in either direction.
Json verbatim(Json options)
{
    return options.set("verbatim", Json::share(json_true()));
}

const char *zero_of(shore_datatype datatype)
{
    switch (datatype) {
    case SHORE_BOOL:
        return "false";
    case SHORE_COMPLEX64:
    case SHORE_COMPLEX128:
        return "[0,0]";
    case SHORE_STRING:
    case SHORE_BYTES:
        return "\"\"";
    default:
        return "0";
    }
}

} // namespace

Object::Object(Store &store, std::string doid, Json options)
    : store_(&store), doid_(std::move(doid)), options_(std::move(options))
{
    compose_options();
}

void Object::expect(const std::string &attribute, const Json &value, bool for_reads)
{
    for_changes_.set(attribute, value);
    if (for_reads)
        for_reads_.set(attribute, value);
    compose_options();
}

void Object::expect_nothing_of(const std::string &attribute)
{
    json_object_del(for_changes_.get(), attribute.c_str());
    compose_options();
}

void Object::compose_options()
{
    const std::string reading = verbatim(options_.with({})).set("expect", for_reads_).dump();

    put_options_ = verbatim(change_options({})).set("ack", Json::of("buffered")).dump();
    for (int datatype = SHORE_BOOL; datatype <= SHORE_BYTES; datatype++)
        get_options_[datatype] = with_members(reading, std::string("\"fill\":") + zero_of(shore_datatype(datatype)));
}

Json Object::change_options(const Json &more) const
{
    return options_.with(more).set("expect", for_changes_.with(more["expect"]));
}

void Object::check_call(shore_status status, const char *message) const
{
    if (status == SHORE_CHANGED)
        throw_changed(message);
    if (status != SHORE_OK)
        throw Failure(status, message);
}

void Object::throw_changed(const std::string &sign) const
{
    throw Failure(SHORE_CHANGED, "another process has removed rows or columns of the table " + doid_ +
                                     ", or added rows through another directory; open it again (" + sign + ")");
}

void Object::put_buffered(const std::string &column, Row row, Row rows, const shore_cells &cells,
                          const std::string &more)
{
    const shore_ref at = {doid_.c_str(), column.c_str(), row, rows};

    const shore_status status =
        shore_put(store_->handle, &at, &cells, nullptr,
                  more.empty() ? put_options_.c_str() : with_members(put_options_, more).c_str());
    if (status != SHORE_OK)
        check_call(status, shore_error());
}

bool Object::get(const std::string &column, Row row, Row rows, shore_cells &cells, const std::string &more)
{
    const shore_ref at = {doid_.c_str(), column.c_str(), row, rows};
    const std::string &options = get_options_[cells.datatype];

    const shore_status status =
        shore_get(store_->handle, &at, &cells, more.empty() ? options.c_str() : with_members(options, more).c_str());
    if (status != SHORE_OK && status != SHORE_NOT_FOUND)
        check_call(status, shore_error());
    return status == SHORE_OK;
}

Row Object::put(const char *column, Row row, Row rows, const shore_cells *cells, const Json &more)
{
    const shore_ref at = {doid_.c_str(), column, row, rows};
    Row first = 0;

    check_call(library_put(store_->handle, &at, cells, &first, verbatim(change_options(more)).give()), error_message());
    return first;
}

void Object::set_attributes(const Json &attributes, const Json &more)
{
    put(nullptr, 0, 0, nullptr, more.with({}).set("attributes", attributes));
}

Json Object::query_written(const std::string &column, Row row, Row rows)
{
    const shore_ref at = {doid_.c_str(), column.c_str(), row, rows};
    const Json options = options_.with({}).set("written", Json::share(json_true()));
    Json report;

    const shore_status status = library_query_rows(store_->handle, &at, report.receive(), options.give());
    if (status != SHORE_NOT_FOUND)
        check(status);
    return report;
}

Json Object::query_omitting(const char *omitted)
{
    const Json options = options_.with({}).set("omit", Json::of(omitted));
    Json report;

    check(library_query(store_->handle, doid_.c_str(), nullptr, report.receive(), options.give()));
    return report;
}

Json Object::query()
{
    return query_omitting("columns");
}

Json Object::query_with_columns()
{
    return query_omitting("storage");
}

void Object::remove_rows(const RowSet &rows, const Json &attributes)
{
    std::string ranges;

    for (const auto &[first, end] : rows.ranges())
        ranges += (ranges.empty() ? "" : " ") + std::to_string(first) + " " + std::to_string(end - first);

    const Json options = change_options({}).set("ranges", Json::of(ranges)).set("attributes", attributes);
    check_call(library_manage(store_->handle, "remove_rows", doid_.c_str(), nullptr, options.give()), error_message());
}

void Object::remove_column(const std::string &column)
{
    check_call(library_delete(store_->handle, doid_.c_str(), column.c_str(), change_options({}).give()),
               error_message());
}

void Object::move_column(const std::string &from, const std::string &to)
{
    const shore_ref source = {doid_.c_str(), from.c_str(), 0, SHORE_ALL_ROWS};
    const shore_ref target = {doid_.c_str(), to.c_str(), 0, SHORE_ALL_ROWS};

    check_call(library_transfer(shore_move, store_->handle, &source, &target, change_options({}).give()),
               error_message());
}

void Object::remove()
{
    check(library_delete(store_->handle, doid_.c_str(), nullptr, options_.with({}).give()));
}

} // namespace dropin
