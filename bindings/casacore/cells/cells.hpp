// The cells of one casacore column, however they are kept. docs/format.md describes the ways.
#pragma once

#include <functional>

#include "series.hpp"

namespace dropin
{

// On every column of the object that is named for a casacore column.
constexpr const char *COLUMN_ID = "_casacore_column";

// Begins the names of the other columns, and is followed by the id of the casacore column that they serve.
constexpr char HELPER_MARK = '~';

// Where a casacore column's cells go.
struct Destination {
    Object &object;
    std::string name;
    std::string id;
    ElementType type;
    Json columns;                     // of the object, as last queried
    std::function<Json()> attributes; // for when the column is created

    // Runs and commits puts that depend on gets, while no other process does.
    std::function<void(const std::function<void()> &)> take_turn;
};

// Rows that follow each other. `shape` is what the caller has for each: that of the cell or, with a slicer, the slice.
struct Request {
    Row row;
    Row rows;
    const casacore::Slicer *slicer;
    const Shape &shape;

    Request part(Row first, Row end) const
    {
        return {first, end - first, slicer, shape};
    }
    size_t elements_before(Row later_row) const
    {
        return (later_row - row) * element_count(shape);
    }
};

// Callers check rows against the table's, and ask for at least one element.
class Cells
{
  public:
    Cells() = default;
    Cells(const Cells &) = delete;
    Cells &operator=(const Cells &) = delete;
    virtual ~Cells() = default;

    // Null for an undefined cell. Valid until the next call.
    virtual const Shape *shape(Row row) = 0;
    virtual void set_shape(Row row, const Shape &shape) = 0;

    virtual void read(const Request &request, char *to) = 0;
    virtual void write(const Request &request, const char *from) = 0;

    // Whole cells of one shape, from `row` on at least. It may be empty.
    virtual View view(Row row) = 0;

    // Creates the column in the object, if its shape is known.
    virtual void create() = 0;

    // Hands all changes to libshore.
    virtual void send() = 0;

    // Drops what is known of other processes' cells.
    virtual void forget() = 0;

    // Comes before the rows are removed from the object.
    virtual void before_removal(const RowSet &rows) = 0;

    // Writes the cells that were never put, so that programs without casacore can read the whole column.
    virtual void complete() = 0;
};

// Cells that tell which rows were put.
class StoredCells : public Cells
{
  public:
    virtual bool is_stored(Row row) = 0;

    // The end of a stretch from `row` on in which all rows are stored, or none.
    virtual Row stretch_end(Row row) = 0;
    virtual std::optional<Row> last_stored_before(Row row) = 0;

    // Gives the rows a copy of a cell, or for null `elements` the default, but leaves those that another process has
    // put or puts. It may stop after the first.
    virtual void repeat(const Shape *shape, const char *elements, Row row, Row rows) = 0;

    // Writes what `reader` has for each row that is not stored, if cells have one shape.
    virtual void fill_from(Cells &reader) = 0;

    void before_removal(const RowSet & /*rows*/) override
    {
    }
};

// The section that the request asks for, or nothing for whole cells. Throws unless the caller's shape fits.
std::optional<Section> fit_request(const Request &request, const Shape &cell, const std::string &column);

} // namespace dropin
