// Copies the cells of a column.
#include "copy_column.hpp"

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/RefRows.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/TableRecord.h>

#include "../cells/types.hpp"

namespace dropin
{
namespace
{

using namespace casacore;

constexpr ssize_t CHUNK_ELEMENTS = 1 << 20;

template <typename Element> void copy_scalars(const TableColumn &source, const TableColumn &target)
{
    const ScalarColumn<Element> from(source);
    ScalarColumn<Element> to(target);

    for (rownr_t row = 0; row < from.nrow(); row += CHUNK_ELEMENTS) {
        const RefRows rows(row, std::min<rownr_t>(row + CHUNK_ELEMENTS, from.nrow()) - 1);
        to.putColumnCells(rows, from.getColumnCells(rows));
    }
}

template <typename Element>
void copy_large_cell(const ArrayColumn<Element> &from, ArrayColumn<Element> &to, rownr_t row)
{
    const IPosition shape = from.shape(row);
    IPosition step = shape;
    IPosition start(shape.size(), 0);

    ssize_t room = CHUNK_ELEMENTS;
    for (ssize_t &length : step) {
        length = std::clamp<ssize_t>(room, 1, length);
        room /= length;
    }

    while (start.last() < shape.last()) {
        const Slicer chunk(start, min(step, shape - start));
        to.putSlice(row, chunk, from.getSlice(row, chunk));

        size_t axis = 0;
        while ((start[axis] += step[axis]) >= shape[axis] && axis + 1 < shape.size())
            start[axis++] = 0;
    }
}

template <typename Element> void copy_arrays(const TableColumn &source, const TableColumn &target)
{
    const ArrayColumn<Element> from(source);
    ArrayColumn<Element> to(target);
    Array<Element> cell;

    for (rownr_t row = 0; row < from.nrow(); row++) {
        if (!from.isDefined(row))
            continue;

        if (from.shape(row).product() > CHUNK_ELEMENTS) {
            to.setShape(row, from.shape(row), from.tileShape(row));
            copy_large_cell(from, to, row);
        } else {
            from.get(row, cell, true);
            to.put(row, cell);
        }
    }
}

template <typename Element> void copy_cells(const TableColumn &from, const TableColumn &to)
{
    if (from.columnDesc().isScalar())
        copy_scalars<Element>(from, to);
    else
        copy_arrays<Element>(from, to);
}

} // namespace

void copy_column(const Table &from, const Table &to, const String &name)
{
    const TableColumn source(from, name);
    const TableColumn target(to, name);

    if (source.columnDesc().dataType() == TpRecord) {
        copy_scalars<TableRecord>(source, target);
        return;
    }
    visit_type(source.columnDesc().dataType(), [&](auto *element, shore_datatype) {
        copy_cells<std::remove_pointer_t<decltype(element)>>(source, target);
    });
}

} // namespace dropin
