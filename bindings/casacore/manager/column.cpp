// One column of ShoreStMan.
#include "column.hpp"

#include <casacore/casa/Arrays/ArrayBase.h>
#include <casacore/tables/Tables/RefRows.h>

#include "../cells/carried_cells.hpp"
#include "../cells/failure.hpp"
#include "../cells/fixed_cells.hpp"
#include "../cells/text.hpp"
#include "../cells/varying_cells.hpp"
#include "alignment.hpp"
#include "manager.hpp"
#include "packed.hpp"
#include "session.hpp"

namespace dropin
{
namespace
{

using casacore::ArrayBase;
using casacore::RefRows;
using casacore::rownr_t;
using casacore::Slicer;

// Calls visit(request, elements before it) for each run of rows. The array's last axis is the rows.
template <typename Visit>
void visit_runs(const RefRows *rows, const Slicer *slicer, const ArrayBase &array, Visit visit)
{
    const Shape shape = array.shape().getFirst(array.ndim() - 1);
    Request run = {0, rows ? 0 : static_cast<Row>(array.shape().last()), slicer, shape};
    size_t done = 0;

    const auto add = [&](Row first, Row count) {
        if (run.rows > 0 && first != run.row + run.rows) {
            visit(run, done);
            done += run.elements_before(run.row + run.rows);
            run.rows = 0;
        }
        run.row = run.rows > 0 ? run.row : first;
        run.rows += count;
    };
    if (rows) {
        for (casacore::RefRowsSliceIter slice(*rows); !slice.pastEnd(); slice.next()) {
            const Row together = slice.sliceIncr() == 1 ? slice.sliceEnd() - slice.sliceStart() + 1 : 1;
            for (Row row = slice.sliceStart(); row <= slice.sliceEnd();
                 row += std::max<Row>(together, slice.sliceIncr()))
                add(row, together);
        }
    }
    if (run.rows > 0)
        visit(run, done);
}

} // namespace

Column::Column(Manager &manager, int type, Kind kind)
    : StManColumnBase(type), manager_(manager), kind_(kind), type_(ElementType::of(dtype()))
{
    if (kind == Kind::scalar)
        fixed_shape = Shape();
}

void Column::bind(Session &session, Object &object, const Json &columns)
{
    session_ = &session;
    name_in_object_ = stored_name(columns, encode_text(columnName()), id);

    const auto attributes = [this] { return shown_attributes = session_->column_attributes(*this); };
    const auto take_turn = [this](const std::function<void()> &change) { session_->take_turn(change); };
    const Destination destination = {object, name_in_object_, id, type_, columns, attributes, take_turn};
    std::unique_ptr<StoredCells> stored;

    if (fixed_shape && (fixed_shape->empty() || fixed_shape->product() > 0))
        stored = std::make_unique<FixedCells>(destination, *fixed_shape);
    else
        stored = std::make_unique<VaryingCells>(destination, manager_.carries_cells());

    if (manager_.carries_cells())
        cells_ = std::make_unique<CarriedCells>(std::move(stored), destination, kind_ == Kind::indirect_array, put_end);
    else
        cells_ = std::move(stored);
    drop_view();
    viewed_elements_ = fixed_shape ? element_count(*fixed_shape) : 0;
}

void Column::create()
{
    cells_->create();
}

void Column::forget()
{
    cells_->forget();
    drop_view();
}

void Column::drop_view()
{
    if (view_.rows > 0)
        columnCache().invalidate();
    view_ = {};
}

void Column::setShapeColumn(const Shape &shape)
{
    fixed_shape = shape;
}

void Column::setShape(rownr_t row, const Shape &shape)
{
    const Shape *present = find_shape(row);
    if (present && same_shape(*present, shape))
        return;
    if (present && !canChangeShape())
        throw Failure(SHORE_MISMATCH, "row " + std::to_string(row) + " of the column " + std::string(columnName()) +
                                          " has the shape " + present->toString() + ", which cannot become " +
                                          shape.toString());

    session_->before_put(row, 1);
    if (!manager_.is_tiled()) {
        cells_->set_shape(row, shape);
        return;
    }
    for (const auto &column : manager_.columns())
        column->cells_->set_shape(row, shape);
}

void Column::setShapeTiled(rownr_t row, const Shape &shape, const Shape &tile_shape)
{
    setShape(row, shape);
    manager_.suggest_tile_shape(tile_shape);
}

const Shape *Column::find_shape(Row row)
{
    if (fixed_shape)
        return &*fixed_shape;
    session_->before_get(row, 1);
    return cells_->shape(row);
}

casacore::Bool Column::isShapeDefined(rownr_t row)
{
    return find_shape(row);
}

casacore::uInt Column::ndim(rownr_t row)
{
    return shape(row).size();
}

Shape Column::shape(rownr_t row)
{
    const Shape *found = find_shape(row);

    if (!found)
        throw_undefined(row, columnName());
    return *found;
}

Shape Column::tileShape(rownr_t row)
{
    return manager_.tile_shape(row);
}

casacore::Bool Column::canChangeShape() const
{
    return !fixed_shape && manager_.can_change_shapes();
}

void Column::get_run(const Request &request, char *to)
{
    session_->before_get(request.row, request.rows);
    session_->check_inherited_cells();
    drop_view();
    cells_->read(request, to);
}

void Column::put_run(const Request &request, const char *from)
{
    session_->before_put(request.row, request.rows);
    drop_view();
    cells_->write(request, from);
}

// casacore reads scalars from its column cache without a call, and so without a look at what others have flushed.
bool Column::get_from_view(Row row, void *to)
{
    session_->before_get(row, 1);
    if (!view_.holds(row)) {
        session_->check_inherited_cells();
        drop_view();
        view_ = cells_->view(row);
        if (!view_.holds(row))
            return false;
        if (kind_ == Kind::scalar && !session_->writes_beside_others()) {
            columnCache().setIncrement(view_.stride > 0 ? 1 : 0);
            columnCache().set(view_.first, view_.first + view_.rows - 1, view_.data);
        }
    }
    type_.copy(to, view_.at(row), viewed_elements_);
    return true;
}

// A scalar is small, and so is always in a view.
void Column::get_scalar(Row row, void *to)
{
    get_from_view(row, to);
}

void Column::put_scalar(Row row, const void *from)
{
    put_run({row, 1, nullptr, no_axes_}, static_cast<const char *>(from));
}

void Column::get_cell(Row row, const Slicer *slicer, ArrayBase &to)
{
    if (to.empty())
        return;

    const Packed packed(to, dtype());
    if (slicer || !fixed_shape || !same_shape(to.shape(), *fixed_shape) || !get_from_view(row, packed.data()))
        get_run({row, 1, slicer, to.shape()}, packed.data());
}

void Column::put_cell(Row row, const Slicer *slicer, const ArrayBase &from)
{
    if (!from.empty())
        put_run({row, 1, slicer, from.shape()}, Packed(from, dtype()).data());
}

void Column::get_rows(const RefRows *rows, const Slicer *slicer, ArrayBase &to)
{
    if (to.empty())
        return;

    const Packed packed(to, dtype());
    visit_runs(rows, slicer, to,
               [&](const Request &run, size_t done) { get_run(run, packed.data() + done * type_.size); });
}

void Column::put_rows(const RefRows *rows, const Slicer *slicer, const ArrayBase &from)
{
    if (from.empty())
        return;

    const Packed packed(from, dtype());
    visit_runs(rows, slicer, from,
               [&](const Request &run, size_t done) { put_run(run, packed.data() + done * type_.size); });
}

void Column::getScalarColumnV(ArrayBase &to)
{
    get_rows(nullptr, nullptr, to);
}

void Column::putScalarColumnV(const ArrayBase &from)
{
    put_rows(nullptr, nullptr, from);
}

void Column::getScalarColumnCellsV(const RefRows &rows, ArrayBase &to)
{
    get_rows(&rows, nullptr, to);
}

void Column::putScalarColumnCellsV(const RefRows &rows, const ArrayBase &from)
{
    put_rows(&rows, nullptr, from);
}

void Column::getArrayV(rownr_t row, ArrayBase &to)
{
    get_cell(row, nullptr, to);
}

void Column::putArrayV(rownr_t row, const ArrayBase &from)
{
    put_cell(row, nullptr, from);
}

void Column::getArrayColumnV(ArrayBase &to)
{
    get_rows(nullptr, nullptr, to);
}

void Column::putArrayColumnV(const ArrayBase &from)
{
    put_rows(nullptr, nullptr, from);
}

void Column::getArrayColumnCellsV(const RefRows &rows, ArrayBase &to)
{
    get_rows(&rows, nullptr, to);
}

void Column::putArrayColumnCellsV(const RefRows &rows, const ArrayBase &from)
{
    put_rows(&rows, nullptr, from);
}

void Column::getSliceV(rownr_t row, const Slicer &slicer, ArrayBase &to)
{
    get_cell(row, &slicer, to);
}

void Column::putSliceV(rownr_t row, const Slicer &slicer, const ArrayBase &from)
{
    put_cell(row, &slicer, from);
}

void Column::getColumnSliceV(const Slicer &slicer, ArrayBase &to)
{
    get_rows(nullptr, &slicer, to);
}

void Column::putColumnSliceV(const Slicer &slicer, const ArrayBase &from)
{
    put_rows(nullptr, &slicer, from);
}

void Column::getColumnSliceCellsV(const RefRows &rows, const Slicer &slicer, ArrayBase &to)
{
    get_rows(&rows, &slicer, to);
}

void Column::putColumnSliceCellsV(const RefRows &rows, const Slicer &slicer, const ArrayBase &from)
{
    put_rows(&rows, &slicer, from);
}

} // namespace dropin
