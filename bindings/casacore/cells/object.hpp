// Makes the calls on a table's object, each under the condition that its rows and columns still mean the same.
#pragma once

#include <array>

#include "row_set.hpp"
#include "store.hpp"

namespace dropin
{

class Object
{
  public:
    // `options` are given to every call, and may be absent.
    Object(Store &store, std::string doid, Json options);

    // From now on changes need the attribute to have this value, and with `for_reads` reads too.
    void expect(const std::string &attribute, const Json &value, bool for_reads);
    void expect_nothing_of(const std::string &attribute);

    // `more` is members of a JSON object, as text, so that no call in a loop over rows builds JSON.
    void put_buffered(const std::string &column, Row row, Row rows, const shore_cells &cells, const std::string &more);
    // Elements that were never written are zero. It returns false if there is no such column.
    bool get(const std::string &column, Row row, Row rows, shore_cells &cells, const std::string &more);

    // Returns the first row. A null column is the object itself.
    Row put(const char *column, Row row, Row rows, const shore_cells *cells, const Json &more);
    void set_attributes(const Json &attributes, const Json &more = {});

    // Nothing if there is no such column.
    Json query_written(const std::string &column, Row row, Row rows);

    Json query();
    Json query_with_columns();

    void remove_rows(const RowSet &rows, const Json &attributes);
    void remove_column(const std::string &column);
    void move_column(const std::string &from, const std::string &to);
    void remove();

    // Says that the object's rows or columns are no longer those that this process knows.
    [[noreturn]] void throw_changed(const std::string &sign) const;

    // The rows that the table has. Nothing is read ahead beyond them.
    Row table_rows = 0;

  private:
    void compose_options();
    Json query_omitting(const char *omitted);
    Json change_options(const Json &more) const;
    void check_call(shore_status status, const char *message) const;

    Store *store_;
    std::string doid_;
    Json options_;
    Json for_changes_ = Json::object();
    Json for_reads_ = Json::object();
    std::string put_options_;
    std::array<std::string, SHORE_BYTES + 1> get_options_; // by datatype
};

} // namespace dropin
