// IncrementalStMan's way of carrying cells forward.
#include "carried_cells.hpp"

namespace dropin {

CarriedCells::CarriedCells(std::unique_ptr<StoredCells> stored, const Destination &destination, Row &put_end)
    : stored_(std::move(stored)), object_(destination.object), type_(destination.type), put_end_(put_end)
{
}

Row CarriedCells::source(Row row)
{
    return stored_->is_stored(row) ? row : stored_->last_stored_before(row).value_or(row);
}

// Stores what the row now reads as, and perhaps what those up to `end` do.
void CarriedCells::store(Row row, Row end)
{
    if (row < object_.table_rows && !stored_->is_stored(row)) {
        const Row limit = std::min({stored_->stretch_end(row), std::max(end, row + 1), object_.table_rows});
        stored_->repeat(stored_->last_stored_before(row), row, limit - row);
    }
}

// In casacore a put to the last row put is an ordinary one, which leaves the next row as it is.
void CarriedCells::before_put(Row row, Row end)
{
    if (end <= put_end_ && row < end)
        store(end, put_end_);
    put_end_ = std::max(put_end_, end);
}

const Shape *CarriedCells::shape(Row row)
{
    return stored_->shape(source(row));
}

// The put that follows must find this row as yet unput, or it would not reach the later ones.
void CarriedCells::set_shape(Row row, const Shape &shape)
{
    if (const Shape *present = this->shape(row); present && present->isEqual(shape))
        return;
    if (row < put_end_)
        store(row + 1, put_end_);
    stored_->set_shape(row, shape);
}

void CarriedCells::read(const Request &request, char *to)
{
    for (Row row = request.row, last = row + request.rows, end = 0; row < last; row = end) {
        char *place = to + request.elements_before(row) * type_.size;
        const Row from = source(row);

        end = request.rows == 1 ? last : std::min(stored_->stretch_end(row), last);
        if (from == row) {
            stored_->read(request.part(row, end), place);
            continue;
        }

        const size_t count = request.elements_before(request.row + 1);
        stored_->read(request.part(from, from + 1), place);
        for (Row i = 1; i < end - row; i++)
            type_.copy(place + i * count * type_.size, place, count);
    }
}

void CarriedCells::write(const Request &request, const char *from)
{
    const Row end = request.row + request.rows;

    before_put(request.row, end);
    for (Row row = request.row; !request.shape.empty() && row < end; row++) {
        if (request.slicer)
            store(row, end);
        else
            stored_->set_shape(row, request.shape);
    }
    stored_->write(request, from);
}

void CarriedCells::create()
{
    stored_->create();
}

void CarriedCells::send()
{
    stored_->send();
}

void CarriedCells::forget()
{
    stored_->forget();
}

void CarriedCells::before_removal(const RowSet &rows)
{
    for (const auto &[first, end] : rows.ranges()) {
        if (end < object_.table_rows && source(end) >= first)
            store(end, end);
    }
}

void CarriedCells::complete()
{
    stored_->create();
    stored_->fill_from(*this);
}

} // namespace dropin
