// IncrementalStMan's way of carrying cells forward.
#include "carried_cells.hpp"

namespace dropin
{

CarriedCells::CarriedCells(std::unique_ptr<StoredCells> stored, const Destination &destination, bool is_indirect,
                           Row &put_end)
    : stored_(std::move(stored)), object_(destination.object), type_(destination.type), is_indirect_(is_indirect),
      put_end_(put_end)
{
}

Row CarriedCells::source(Row row)
{
    return stored_->is_stored(row) ? row : stored_->last_stored_before(row).value_or(row);
}

// Stores what the row now reads as, and perhaps what those up to `end` do.
void CarriedCells::store(Row row, Row end)
{
    if (row >= object_.table_rows || stored_->is_stored(row))
        return;

    const Row rows = std::min({stored_->stretch_end(row), std::max(end, row + 1), object_.table_rows}) - row;
    if (const Shape *found = shape(row)) {
        const Shape cell = *found;
        stored_->repeat(&cell, whole_cell(row).data(), row, rows);
    } else {
        stored_->repeat(nullptr, nullptr, row, rows);
    }
}

const Shape *CarriedCells::shape(Row row)
{
    return stored_->shape(source(row));
}

void CarriedCells::set_shape(Row row, const Shape &shape)
{
    if (const Shape *present = this->shape(row); present && same_shape(*present, shape))
        return;
    if (row < put_end_ || (row == put_end_ && stored_->is_stored(row)))
        store(row + 1, put_end_);
    stored_->set_shape(row, shape);
    put_end_ = std::max(put_end_, row + 1);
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

        const size_t count = element_count(request.shape);
        stored_->read(request.part(from, from + 1), place);
        for (Row i = 1; i < end - row; i++)
            type_.copy(place + i * count * type_.size, place, count);
    }
}

// An array needs a cell of its own to be put into.
void CarriedCells::store_own_rows(const Request &request)
{
    const Row end = request.row + request.rows;

    for (Row row = request.row; !request.shape.empty() && row < end; row++) {
        if (request.slicer)
            store(row, end);
        else
            stored_->set_shape(row, request.shape);
    }
}

// The first departure: an indirect array in the last row put is changed in place, for the later rows too.
void CarriedCells::write(const Request &request, const char *from)
{
    const Row end = request.row + request.rows;
    const bool is_in_place = is_indirect_ && end == put_end_;
    const bool is_at_boundary = end > put_end_ && request.row <= put_end_ && put_end_ > 0 && end < object_.table_rows &&
                                (stored_->is_stored(put_end_) || (request.row < put_end_ && !is_indirect_));

    if (is_at_boundary && !is_indirect_) {
        write_at_boundary(request, from);
    } else {
        if (is_at_boundary || (end <= put_end_ && !is_in_place))
            store(end, put_end_);
        store_own_rows(request);
        stored_->write(request, from);
    }
    put_end_ = std::max(put_end_, end);
}

Elements CarriedCells::whole_cell(Row row)
{
    const Shape cell = *shape(row);
    const size_t count = is_indirect_ ? cell.product() : element_count(cell);
    Elements elements(type_, count);

    if (count > 0)
        read({row, 1, nullptr, cell}, elements.data());
    return elements;
}

bool CarriedCells::are_equal(Elements &one, Elements &other)
{
    return type_.are_equal(one.data(), other.data(), element_count(*shape(0)));
}

// The second departure: once the last row put has been put again, the later rows have a value of their own. They keep
// it for as long as each next row is put with a value that is neither theirs nor that of the row before.
void CarriedCells::write_at_boundary(const Request &request, const char *from)
{
    const Row end = request.row + request.rows;
    Elements later = whole_cell(put_end_);

    store_own_rows(request);
    stored_->write(request, from);

    Elements previous = whole_cell(put_end_ - 1);
    for (Row row = put_end_; row < end && !are_equal(previous, later); row++) {
        Elements next = whole_cell(row);
        if (are_equal(next, previous))
            return;
        previous = std::move(next);
    }
    if (!are_equal(previous, later))
        stored_->repeat(shape(0), later.data(), end, 1);
}

View CarriedCells::view(Row row)
{
    const Row from = source(row);
    const Row end = std::min(stored_->stretch_end(row), object_.table_rows);
    const View stored = stored_->view(from);

    if (!stored.holds(from))
        return {};
    if (from != row)
        return {row, end - row, stored.at(from), 0};
    return {row, std::min(end, stored.first + stored.rows) - row, stored.at(row), stored.stride};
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
        if (end < object_.table_rows && stored_->last_stored_before(end) >= first)
            store(end, end);
    }
}

void CarriedCells::complete()
{
    stored_->create();
    stored_->fill_from(*this);
}

} // namespace dropin
