// Scalars, and arrays of one shape: a plain typed column, in which a cell that was never put is zero.
#pragma once

#include "cells.hpp"

namespace dropin
{

class FixedCells final : public StoredCells
{
  public:
    FixedCells(const Destination &destination, const Shape &shape);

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
    Row rows_per_fill() const;

    Object &object_;
    std::function<Json()> attributes_;
    Series series_;
};

} // namespace dropin
