// IncrementalStMan's way: a row that was never put has the cell of the last one before it that was.
#pragma once

#include "cells.hpp"

namespace dropin
{

// A put at or past the last row put thus reaches all later rows at no cost. Any other put changes its own rows alone.
// casacore departs from that in two cases, which are kept too; carried_cells.cpp describes them.
class CarriedCells final : public Cells
{
  public:
    // `put_end`, one past the last row put, is the caller's, since it lasts for as long as the table is open.
    CarriedCells(std::unique_ptr<StoredCells> stored, const Destination &destination, bool is_indirect, Row &put_end);

    const Shape *shape(Row row) override;
    void set_shape(Row row, const Shape &shape) override;
    void read(const Request &request, char *to) override;
    void write(const Request &request, const char *from) override;
    View view(Row row) override;
    void create() override;
    void send() override;
    void forget() override;
    void before_removal(const RowSet &rows) override;
    void complete() override;

  private:
    Row source(Row row);
    void store(Row row, Row end);
    void store_own_rows(const Request &request);
    Elements whole_cell(Row row);
    bool are_equal(Elements &one, Elements &other);
    void write_at_boundary(const Request &request, const char *from);

    std::unique_ptr<StoredCells> stored_;
    const Object &object_;
    ElementType type_;
    bool is_indirect_;
    Row &put_end_;
};

} // namespace dropin
