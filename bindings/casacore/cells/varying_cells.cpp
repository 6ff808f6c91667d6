// Arrays whose shape is given row by row.
#include "varying_cells.hpp"

#include "entry.hpp"
#include "failure.hpp"

namespace dropin
{
namespace
{

// Larger cells get a typed column for each shape, so that their sections can be read and written alone.
constexpr size_t ENTRY_BYTES = 64 << 10;

bool can_be_typed(const Shape &shape)
{
    return shape.product() > 0 && shape.size() <= SHORE_MAX_DIMS;
}

} // namespace

void throw_undefined(Row row, const std::string &column)
{
    throw casacore::DataManInvOper("SHORE: no array in row " + std::to_string(row) + " of column " + column);
}

VaryingCells::VaryingCells(const Destination &destination, bool enters_every_cell)
    : destination_(destination), enters_every_cell_(enters_every_cell),
      entries_(destination.object, HELPER_MARK + destination.id, ElementType(SHORE_BYTES), Shape(),
               bool(destination.columns[HELPER_MARK + destination.id])),
      patches_(destination.type)
{
    if (const Json column = destination.columns[destination.name])
        primary_.emplace(destination.object, destination.name, destination.type, reported_shape(column), true);
}

Series *VaryingCells::primary()
{
    if (!primary_ && !primary_is_known_) {
        if (const Json column = destination_.object.query_written(destination_.name, 0, 0))
            primary_.emplace(destination_.object, destination_.name, destination_.type, reported_shape(column), true);
        primary_is_known_ = true;
    }
    return primary_ ? &*primary_ : nullptr;
}

// Where processes choose at the same time, the first one's shape holds.
void VaryingCells::choose_primary(const Shape &shape)
{
    try {
        Transfer(destination_.object, destination_.name, destination_.type, shape).create(destination_.attributes());
        primary_.emplace(destination_.object, destination_.name, destination_.type, shape, true);
    } catch (const Failure &failure) {
        primary_is_known_ = false;
        if (failure.status != SHORE_MISMATCH || !primary())
            throw;
    }
}

// Null if the elements are in the entry.
Series *VaryingCells::series_for(const Shape &shape)
{
    if (primary() && same_shape(primary()->column().shape, shape))
        return primary();
    if (!can_be_typed(shape) || destination_.type.is_text || shape.product() * destination_.type.size <= ENTRY_BYTES)
        return nullptr;

    std::string name = HELPER_MARK + destination_.id;
    for (size_t axis = shape.size(); axis-- > 0;)
        name += (axis + 1 == shape.size() ? "." : "x") + std::to_string(shape[axis]);
    return &large_.try_emplace(name, destination_.object, name, destination_.type, shape, false).first->second;
}

bool VaryingCells::has_entry(Row row)
{
    return entries_.is_written(row);
}

const casacore::String &VaryingCells::entry(Row row)
{
    return *reinterpret_cast<const casacore::String *>(entries_.view(row).at(row));
}

void VaryingCells::put_entry(Row row, const Shape &shape, const char *elements)
{
    const casacore::String bytes = make_entry(shape, destination_.type, elements);

    entries_.write(row, 1, nullptr, reinterpret_cast<const char *>(&bytes));
    patches_.drop(row);
}

void VaryingCells::read_entry(Row row, const Shape &shape, char *to)
{
    entry_elements(entry(row), destination_.type, to);
    patches_.apply(row, shape, to);
}

// A patch is void where another process has put a cell of another shape since.
void VaryingCells::merge_patches()
{
    if (!patches_.first_row())
        return;

    destination_.take_turn([this] {
        entries_.forget();
        while (const std::optional<Row> row = patches_.first_row()) {
            if (const Shape *found = shape(*row); found && !series_for(*found)) {
                const Shape cell = *found;
                Elements whole(destination_.type, cell.product());
                read_entry(*row, cell, whole.data());
                put_entry(*row, cell, whole.data());
            }
            patches_.drop(*row);
        }
        entries_.send();
    });
}

const Shape *VaryingCells::shape(Row row)
{
    if (has_entry(row)) {
        if (entry(row).empty())
            return nullptr;
        entry_shape_ = entry_shape(entry(row));
        return &entry_shape_;
    }

    Series *series = primary();
    return series && (shaped_.contains(row) || series->is_written(row)) ? &series->column().shape : nullptr;
}

void VaryingCells::set_shape(Row row, const Shape &shape)
{
    if (const Shape *present = this->shape(row); present && same_shape(*present, shape))
        return;
    if (!primary() && can_be_typed(shape))
        choose_primary(shape);

    if (primary() && same_shape(primary()->column().shape, shape) && !has_entry(row) && !enters_every_cell_) {
        shaped_.insert(row, row + 1);
    } else {
        put_entry(row, shape, nullptr);
        shaped_.erase(row, row + 1);
    }
}

// Calls visit(part, shape of its cells, section or null, series or null), with one row if there is no series.
template <typename Visit> void VaryingCells::visit_stretches(const Request &request, Visit visit)
{
    for (Row row = request.row, last = row + request.rows, end = 0; row < last; row = end) {
        const Shape *found = shape(row);
        if (!found)
            throw_undefined(row, destination_.name);

        const Shape cell = *found;
        Series *series = series_for(cell);
        end = row + 1;
        while (series && end < last && (found = shape(end)) && same_shape(*found, cell))
            end++;

        const Request part = request.part(row, end);
        const std::optional<Section> section = fit_request(part, cell, destination_.name);
        visit(part, cell, section ? &*section : nullptr, series);
    }
}

void VaryingCells::read(const Request &request, char *to)
{
    const ElementType &type = destination_.type;

    visit_stretches(request, [&](const Request &part, const Shape &cell, const Section *section, Series *series) {
        char *place = to + request.elements_before(part.row) * type.size;

        if (series) {
            series->read(part.row, part.rows, section, place);
        } else if (!section) {
            read_entry(part.row, cell, place);
        } else {
            Elements whole(type, cell.product());
            read_entry(part.row, cell, whole.data());
            section->extract(type, place, whole.data());
        }
    });
}

void VaryingCells::write(const Request &request, const char *from)
{
    const ElementType &type = destination_.type;

    visit_stretches(request, [&](const Request &part, const Shape &cell, const Section *section, Series *series) {
        const char *place = from + request.elements_before(part.row) * type.size;

        if (series) {
            if (!series->column().exists)
                series->create({});
            series->write(part.row, part.rows, section, place);
            shaped_.erase(part.row, part.row + part.rows);
        } else if (!section) {
            put_entry(part.row, cell, place);
        } else if (patches_.add(part.row, *section, place)) {
            merge_patches();
        }
    });
}

View VaryingCells::view(Row /*row*/)
{
    return {};
}

void VaryingCells::create()
{
}

void VaryingCells::send()
{
    for (const auto &[first, end] : shaped_.ranges()) {
        for (Row row = first; row < end; row++)
            put_entry(row, primary()->column().shape, nullptr);
    }
    shaped_.clear();

    if (primary_)
        primary_->send();
    for (auto &[name, series] : large_)
        series.send();
    entries_.send();
    merge_patches();
}

void VaryingCells::forget()
{
    primary_is_known_ = false;
    if (primary_)
        primary_->forget();
    for (auto &[name, series] : large_)
        series.forget();
    entries_.forget();
}

void VaryingCells::complete()
{
}

bool VaryingCells::is_stored(Row row)
{
    return has_entry(row) || shape(row);
}

Row VaryingCells::stretch_end(Row row)
{
    const Row end = std::min(entries_.written(row).stretch_end(row), shaped_.stretch_end(row));

    return primary() ? std::min(end, primary()->written(row).stretch_end(row)) : end;
}

std::optional<Row> VaryingCells::last_stored_before(Row row)
{
    const std::optional<Row> last = std::max(entries_.written(row).last_before(row), shaped_.last_before(row));

    return primary() ? std::max(last, primary()->written(row).last_before(row)) : last;
}

void VaryingCells::repeat(const Shape *shape, const char *elements, Row row, Row /*rows*/)
{
    Series *series = shape ? series_for(*shape) : nullptr;
    const casacore::String bytes = shape ? make_entry(*shape, destination_.type, series ? nullptr : elements) : "";

    if (series)
        series->write_gaps(row, 1, elements);
    entries_.write_gaps(row, 1, reinterpret_cast<const char *>(&bytes));
}

void VaryingCells::fill_from(Cells & /*reader*/)
{
}

} // namespace dropin
