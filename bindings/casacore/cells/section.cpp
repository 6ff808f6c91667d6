// A strided part of a cell.
#include "section.hpp"

namespace dropin
{
namespace
{

// Calls visit(offset in the cell, offset in the section, elements) for each stretch of elements that is whole in both.
template <typename Visit> void visit_stretches(const Section &section, size_t element_size, Visit visit)
{
    const size_t axes = section.cell.size();
    size_t joined = 0;
    size_t stretch = 1;

    for (bool is_whole = true; is_whole && joined < axes && section.stride[joined] == 1; joined++) {
        stretch *= section.length[joined];
        is_whole = section.length[joined] == section.cell[joined];
    }

    Shape position(axes, 0);
    for (size_t done = 0, count = section.count(); done < count; done += stretch) {
        size_t offset = 0;
        for (size_t axis = axes; axis-- > 0;)
            offset = offset * section.cell[axis] + section.start[axis] + position[axis] * section.stride[axis];
        visit(offset * element_size, done * element_size, stretch);

        for (size_t axis = joined; axis < axes && ++position[axis] == section.length[axis]; axis++)
            position[axis] = 0;
    }
}

} // namespace

Section::Section(const casacore::Slicer &slicer, const Shape &cell_shape) : cell(cell_shape)
{
    Shape last;

    length = slicer.inferShapeFromSource(cell, start, last, stride);
}

void Section::extract(const ElementType &type, char *part, const char *whole) const
{
    visit_stretches(*this, type.size, [&](size_t in_whole, size_t in_part, size_t elements) {
        type.copy(part + in_part, whole + in_whole, elements);
    });
}

void Section::insert(const ElementType &type, char *whole, const char *part) const
{
    visit_stretches(*this, type.size, [&](size_t in_whole, size_t in_part, size_t elements) {
        type.copy(whole + in_whole, part + in_part, elements);
    });
}

bool Section::contains(const Section &other) const
{
    for (size_t axis = 0; axis < cell.size(); axis++) {
        if (other.start[axis] < start[axis] || other.start[axis] + other.length[axis] > start[axis] + length[axis])
            return false;
    }
    return true;
}

bool Section::overlaps(const Section &other) const
{
    for (size_t axis = 0; axis < cell.size(); axis++) {
        if (other.start[axis] >= start[axis] + length[axis] || start[axis] >= other.start[axis] + other.length[axis])
            return false;
    }
    return true;
}

Section Section::within(const Section &box) const
{
    Section inner = *this;

    inner.cell = box.length;
    inner.start -= box.start;
    return inner;
}

bool Section::extend_by(const Section &next)
{
    const size_t axis = std::mismatch(start.begin(), start.end(), next.start.begin()).first - start.begin();
    if (axis == cell.size())
        return false;

    Section expected = *this;
    expected.start[axis] += length[axis];
    expected.length[axis] = next.length[axis];
    if (!same_shape(expected.start, next.start) || !same_shape(expected.length, next.length))
        return false;
    length[axis] += next.length[axis];
    return true;
}

std::string Section::option() const
{
    std::string text = "\"slice\":[";

    for (size_t axis = cell.size(); axis-- > 0;) {
        const auto stop = start[axis] + (length[axis] - 1) * stride[axis] + 1;
        text += "[" + std::to_string(start[axis]) + "," + std::to_string(stop) + "," + std::to_string(stride[axis]) +
                (axis > 0 ? "]," : "]");
    }
    return text + "]";
}

} // namespace dropin
