// Moves elements between casacore's memory and one column of the object.
#include "transfer.hpp"

#include "failure.hpp"
#include "text.hpp"

namespace dropin
{
namespace
{

// More than this in one call gains nothing, and a daemon would have to hold it.
constexpr size_t PIECE_BYTES = 64 << 20;

shore_cells cells_of(shore_datatype datatype, const Shape &shape)
{
    shore_cells cells = {datatype, static_cast<uint32_t>(shape.size())};

    if (shape.size() > SHORE_MAX_DIMS)
        throw Failure(SHORE_TOO_LARGE, "a cell of the shape " + shape.toString() + " has more than " +
                                           std::to_string(SHORE_MAX_DIMS) + " axes");
    std::reverse_copy(shape.begin(), shape.end(), cells.shape);
    return cells;
}

// Calls visit(row, rows, offset in bytes).
template <typename Visit> void visit_pieces(Row row, Row rows, size_t row_size, Visit visit)
{
    const Row most = rows * row_size <= PIECE_BYTES ? rows : std::max<Row>(PIECE_BYTES / row_size, 1);

    for (Row done = 0; done < rows; done += most)
        visit(row + done, std::min(most, rows - done), done * row_size);
}

} // namespace

Shape reported_shape(const Json &column)
{
    const std::vector<Json> lengths = column["shape"].items();
    Shape shape(lengths.size());

    std::transform(lengths.rbegin(), lengths.rend(), shape.begin(), [](const Json &axis) { return axis.integer(); });
    return shape;
}

Transfer::Transfer(Object &object, std::string column_name, const ElementType &element_type, const Shape &cell_shape)
    : name(std::move(column_name)), type(element_type), shape(cell_shape), cell_elements(element_count(shape)),
      cell_size(cell_elements * type.size), object_(object), whole_(cells_of(type.datatype, shape))
{
}

shore_cells Transfer::layout(const Section *section) const
{
    return section ? cells_of(type.datatype, section->length) : whole_;
}

void Transfer::create(const Json &attributes)
{
    uint64_t no_text = 0;
    shore_cells cells = whole_;

    cells.offsets = type.is_text ? &no_text : nullptr;
    object_.put(name.c_str(), 0, 0, &cells, attributes ? Json::object().set("attributes", attributes) : Json());
    exists = true;
}

void Transfer::get(Row row, Row rows, const Section *section, char *to)
{
    visit_pieces(row, rows, section ? section->count() * type.size : cell_size,
                 [&](Row first, Row count, size_t offset) { get_piece(first, count, section, to + offset); });
}

void Transfer::get_piece(Row row, Row rows, const Section *section, char *to)
{
    const size_t count = rows * (section ? section->count() : cell_elements);
    const shore_cells expected = layout(section);
    shore_cells cells = {type.datatype};

    if (!type.is_text) {
        cells.data = to;
        cells.capacity = count * type.size;
    }
    if (!object_.get(name, row, rows, cells, section ? section->option() : std::string())) {
        if (exists)
            throw Failure(SHORE_NOT_FOUND, shore_error());
        type.clear(to, count);
        return;
    }

    const std::unique_ptr<void, decltype(&shore_free)> bytes(type.is_text ? cells.data : nullptr, shore_free);
    const std::unique_ptr<void, decltype(&shore_free)> offsets(cells.offsets, shore_free);
    if (cells.datatype != expected.datatype ||
        !std::equal(cells.shape, cells.shape + cells.ndim, expected.shape, expected.shape + expected.ndim))
        throw Failure(SHORE_MISMATCH, "the column " + name + " was replaced by one of another datatype or shape");

    for (size_t i = 0; type.is_text && i < count; i++) {
        std::string &text = reinterpret_cast<casacore::String *>(to)[i];
        text.assign(static_cast<const char *>(cells.data) + cells.offsets[i], cells.offsets[i + 1] - cells.offsets[i]);
        if (type.datatype == SHORE_STRING)
            text = decode_text(text);
    }
}

template <typename Send> void Transfer::pack(Row rows, const Section *section, const char *from, Send send) const
{
    const size_t count = rows * (section ? section->count() : cell_elements);
    shore_cells cells = layout(section);

    if (!type.is_text) {
        cells.data = const_cast<char *>(from);
        cells.size = count * type.size;
        send(cells);
        return;
    }

    std::string bytes;
    std::vector<uint64_t> offsets = {0};
    for (size_t i = 0; i < count; i++) {
        const std::string &text = reinterpret_cast<const casacore::String *>(from)[i];
        bytes += type.datatype == SHORE_STRING ? encode_text(text) : text;
        offsets.push_back(bytes.size());
    }
    cells.data = bytes.data();
    cells.size = bytes.size();
    cells.offsets = offsets.data();
    send(cells);
}

void Transfer::put(Row row, Row rows, const Section *section, const char *from)
{
    const std::string more = section ? section->option() : std::string();

    visit_pieces(row, rows, section ? section->count() * type.size : cell_size,
                 [&](Row first, Row count, size_t offset) {
                     pack(count, section, from + offset,
                          [&](const shore_cells &cells) { object_.put_buffered(name, first, count, cells, more); });
                 });
}

void Transfer::put_gaps(Row row, Row rows, const char *from)
{
    const Json options = Json::object().set("only_gaps", Json::share(json_true()));

    pack(rows, nullptr, from, [&](const shore_cells &cells) { object_.put(name.c_str(), row, rows, &cells, options); });
}

void Transfer::find_written(Row row, Row rows, RowSet &found)
{
    for (const Json &range : object_.query_written(name, row, rows)["ranges"].items()) {
        const std::vector<Json> numbers = range.items();
        found.insert(numbers.at(0).integer(), numbers.at(0).integer() + numbers.at(1).integer());
    }
}

} // namespace dropin
