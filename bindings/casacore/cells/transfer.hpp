// Moves elements between casacore's memory and one column of the object, with nothing kept in between.
#pragma once

#include "object.hpp"
#include "section.hpp"

namespace dropin
{

// A null section is the whole cell. Cells have at least one element.
class Transfer
{
  public:
    Transfer(Object &object, std::string column_name, const ElementType &element_type, const Shape &cell_shape);

    // Throws with SHORE_MISMATCH if the column exists with another shape.
    void create(const Json &attributes);

    void get(Row row, Row rows, const Section *section, char *to);
    void put(Row row, Row rows, const Section *section, const char *from);

    // Commits at once, and leaves the rows that are written by then.
    void put_gaps(Row row, Row rows, const char *from);

    // Adds those of the rows of which any element is written.
    void find_written(Row row, Row rows, RowSet &found);

    const std::string name;
    const ElementType type;
    const Shape shape;
    const size_t cell_elements;
    const size_t cell_size;

    // A column that is not known to exist reads as zeros if it is missing.
    bool exists = false;

  private:
    shore_cells layout(const Section *section) const;
    void get_piece(Row row, Row rows, const Section *section, char *to);
    template <typename Send> void pack(Row rows, const Section *section, const char *from, Send send) const;

    Object &object_;
    shore_cells whole_;
};

// The shape in a query of a column.
Shape reported_shape(const Json &column);

} // namespace dropin
