// Sections that were put to cells which can only be stored whole. They wait here until they can be merged with what
// other processes have put to the rest of those cells.
#pragma once

#include "row_set.hpp"
#include "section.hpp"

namespace dropin
{

class Patches
{
  public:
    explicit Patches(const ElementType &type) : type_(type)
    {
    }

    // Returns true if there are now so many that they should be merged.
    bool add(Row row, const Section &section, const char *from);

    // Leaves out those for a cell of another shape.
    void apply(Row row, const Shape &cell, char *whole);
    void drop(Row row);
    std::optional<Row> first_row() const;

  private:
    struct Patch {
        Section section;
        Elements elements;
    };

    size_t bytes_of(const Section &section) const;

    ElementType type_;
    std::map<Row, std::vector<Patch>> by_row_; // oldest first
    size_t bytes_ = 0;
};

} // namespace dropin
