// A strided part of a cell. Shapes here are in casacore's order, in which the first axis varies fastest.
#pragma once

#include <casacore/casa/Arrays/IPosition.h>
#include <casacore/casa/Arrays/Slicer.h>

#include <string>

#include "elements.hpp"

namespace dropin
{

using Shape = casacore::IPosition;

// casacore's own comparison is a call, with checks, which shows in a loop over rows.
inline bool same_shape(const Shape &one, const Shape &other)
{
    return std::equal(one.begin(), one.end(), other.begin(), other.end(), std::equal_to<>());
}

// A shape without axes is a scalar's here, whereas casacore gives it no elements.
inline size_t element_count(const Shape &shape)
{
    return shape.empty() ? 1 : shape.product();
}

struct Section {
    // Throws unless the slicer lies within the cell.
    Section(const casacore::Slicer &slicer, const Shape &cell_shape);

    // Copies between a whole cell and the section's elements, which are packed.
    void extract(const ElementType &type, char *part, const char *whole) const;
    void insert(const ElementType &type, char *whole, const char *part) const;

    // As SHORE's option `slice`.
    std::string option() const;

    size_t count() const
    {
        return length.product();
    }
    bool is_dense() const
    {
        return stride.allOne();
    }

    // These are for dense sections of one cell.
    bool contains(const Section &other) const;
    bool overlaps(const Section &other) const;

    // As a section of the box that contains it.
    Section within(const Section &box) const;

    // Takes in a section that continues it along one axis, and else returns false.
    bool extend_by(const Section &next);

    Shape cell;
    Shape start;
    Shape stride;
    Shape length;
};

} // namespace dropin
