// Scalars, and arrays of one shape.
#include "fixed_cells.hpp"

#include "failure.hpp"

namespace dropin
{
namespace
{

constexpr size_t FILL_BYTES = 1 << 20;

// Zeros for larger cells would cost as much as the data that a program has yet to put there.
constexpr size_t COMPLETED_CELL_BYTES = 256;

} // namespace

FixedCells::FixedCells(const Destination &destination, const Shape &shape)
    : object_(destination.object), attributes_(destination.attributes),
      series_(object_, destination.name, destination.type, shape, bool(destination.columns[destination.name]))
{
    if (!series_.column().exists)
        series_.forget();
}

const Shape *FixedCells::shape(Row /*row*/)
{
    return &series_.column().shape;
}

void FixedCells::set_shape(Row row, const Shape &shape)
{
    if (!same_shape(shape, series_.column().shape))
        fit_request({row, 1, nullptr, shape}, series_.column().shape, series_.column().name);
}

void FixedCells::read(const Request &request, char *to)
{
    if (!request.slicer && same_shape(request.shape, series_.column().shape)) {
        series_.read(request.row, request.rows, nullptr, to);
        return;
    }

    const std::optional<Section> section = fit_request(request, series_.column().shape, series_.column().name);
    series_.read(request.row, request.rows, section ? &*section : nullptr, to);
}

void FixedCells::write(const Request &request, const char *from)
{
    create();
    if (!request.slicer && same_shape(request.shape, series_.column().shape)) {
        series_.write(request.row, request.rows, nullptr, from);
        return;
    }

    const std::optional<Section> section = fit_request(request, series_.column().shape, series_.column().name);
    series_.write(request.row, request.rows, section ? &*section : nullptr, from);
}

View FixedCells::view(Row row)
{
    return series_.view(row);
}

void FixedCells::create()
{
    if (!series_.column().exists)
        series_.create(attributes_());
}

void FixedCells::send()
{
    series_.send();
}

void FixedCells::forget()
{
    series_.forget();
}

void FixedCells::complete()
{
    create();
    if (series_.column().cell_size <= COMPLETED_CELL_BYTES)
        fill_from(*this);
}

bool FixedCells::is_stored(Row row)
{
    return series_.is_written(row);
}

Row FixedCells::stretch_end(Row row)
{
    return series_.written(row).stretch_end(row);
}

std::optional<Row> FixedCells::last_stored_before(Row row)
{
    return series_.written(row).last_before(row);
}

Row FixedCells::rows_per_fill() const
{
    return std::max<Row>(FILL_BYTES / series_.column().cell_size, 1);
}

// It does many rows at once, since a program that goes on in order would else need a transaction for each.
void FixedCells::repeat(const Shape * /*shape*/, const char *elements, Row row, Row rows)
{
    const Transfer &column = series_.column();
    const Row count = std::min(rows, rows_per_fill());
    Elements cells(column.type, count * column.cell_elements);

    if (elements)
        column.type.copy(cells.data(), elements, column.cell_elements);
    else
        column.type.clear(cells.data(), column.cell_elements);
    for (Row i = 1; i < count; i++)
        column.type.copy(cells.data() + i * column.cell_size, cells.data(), column.cell_elements);

    create();
    series_.write_gaps(row, count, cells.data());
}

void FixedCells::fill_from(Cells &reader)
{
    const Transfer &column = series_.column();

    for (Row row = 0; row < object_.table_rows; row = stretch_end(row)) {
        if (is_stored(row))
            continue;

        const Row rows = std::min(object_.table_rows - row, rows_per_fill());
        Elements cells(column.type, rows * column.cell_elements);
        reader.read({row, rows, nullptr, column.shape}, cells.data());
        create();
        series_.write_gaps(row, rows, cells.data());
    }
}

} // namespace dropin
