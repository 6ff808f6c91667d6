// Arrays whose shape is given row by row. Those of the first shape go to a plain typed column, the primary one, and are
// defined where that is written. Any other cell has an entry, which holds its shape and, if it is small, its elements.
// An empty entry is an undefined cell.
#pragma once

#include "cells.hpp"
#include "patches.hpp"

namespace dropin
{

class VaryingCells final : public StoredCells
{
  public:
    // repeat() can only tell that a row was put by its entry, so where that is used each cell needs one.
    VaryingCells(const Destination &destination, bool enters_every_cell);

    const Shape *shape(Row row) override;
    void set_shape(Row row, const Shape &shape) override;
    void read(const Request &request, char *to) override;
    void write(const Request &request, const char *from) override;
    View view(Row row) override;
    void create() override;
    void send() override;
    void forget() override;
    void complete() override;

    bool is_stored(Row row) override;
    Row stretch_end(Row row) override;
    std::optional<Row> last_stored_before(Row row) override;
    void repeat(const Shape *shape, const char *elements, Row row, Row rows) override;
    void fill_from(Cells &reader) override;

  private:
    Series *primary();
    void choose_primary(const Shape &shape);
    Series *series_for(const Shape &shape);
    bool has_entry(Row row);
    const casacore::String &entry(Row row);
    void put_entry(Row row, const Shape &shape, const char *elements);
    void read_entry(Row row, const Shape &shape, char *to);
    void merge_patches();
    template <typename Visit> void visit_stretches(const Request &request, Visit visit);

    Destination destination_;
    bool enters_every_cell_;
    std::optional<Series> primary_;
    bool primary_is_known_ = true;
    Series entries_;
    Patches patches_;
    std::map<std::string, Series> large_; // by name
    RowSet shaped_;                       // have the primary shape, but no element and no entry yet
    Shape entry_shape_;
};

// Thrown for an undefined cell, in the words that casacore has for it.
[[noreturn]] void throw_undefined(Row row, const std::string &column);

} // namespace dropin
