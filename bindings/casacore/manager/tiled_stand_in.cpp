// Answers ROTiledStManAccessor.
#include "tiled_stand_in.hpp"

#include <casacore/tables/DataMan/TSMCube.h>
#include <casacore/tables/Tables/Table.h>

namespace dropin
{
namespace
{

// It has no cache to size.
class EmptyCube final : public casacore::TSMCube
{
  public:
    explicit EmptyCube(casacore::TiledStMan &manager) : TSMCube(&manager, nullptr, {}, {}, casacore::Record(), -1)
    {
        bucketSize_p = 0;
    }

    void setCacheSize(const Shape & /*slice*/, const Shape & /*start*/, const Shape & /*length*/,
                      const Shape & /*path*/, casacore::Bool /*smaller*/, casacore::Bool /*by_user*/) override
    {
    }
    void setCacheSize(casacore::uInt /*tiles*/, casacore::Bool /*smaller*/, casacore::Bool /*by_user*/) override
    {
    }
};

size_t tile_bytes(const Manager &manager, size_t elements)
{
    size_t bytes = 0;

    for (const auto &column : manager.columns())
        bytes += column->dtype() == casacore::TpBool ? (elements + 7) / 8 : elements * column->elemSize();
    return bytes;
}

} // namespace

// As in TiledShapeStMan, hypercube 0 is for the undefined cells.
TiledStandIn::TiledStandIn(Manager &manager)
    : TiledStMan(manager.dataManagerName(), manager.getProperties().asInt(0)), manager_(manager),
      shapes_(manager.stock_type() == TILED_SHAPE_TYPE ? 1 : 0)
{
    setSeqnr(manager.sequenceNr());
}

std::optional<Shape> TiledStandIn::cell_shape(Row row) const
{
    Column &column = *manager_.columns().front();

    return column.isShapeDefined(row) ? std::optional(column.shape(row)) : std::nullopt;
}

casacore::TSMCube *TiledStandIn::cube(size_t number)
{
    const size_t known = cubeSet_p.size();

    if (number >= known) {
        cubeSet_p.resize(number + 1);
        for (size_t i = known; i <= number; i++)
            cubeSet_p[i] = new EmptyCube(*this);
    }
    return cubeSet_p[number];
}

// `rows` is the length of the axis that follows those of the cell, if there is one.
void TiledStandIn::describe(size_t number, const Shape &cell, std::optional<Row> rows)
{
    casacore::TSMCube &described = *cube(number);
    const Shape open_ended = rows ? cell.concatenate(Shape(1, 0)) : cell;

    if (open_ended.empty() || (!cell.empty() && cell.product() == 0))
        return;
    nrCoordVector_p = cell.size();
    described.extensible_p = bool(rows);
    described.nrdim_p = open_ended.size();
    described.tileShape_p = described.adjustTileShape(open_ended, defaultTileShape());
    described.cubeShape_p = rows ? cell.concatenate(Shape(1, static_cast<ssize_t>(*rows))) : cell;
    described.bucketSize_p = tile_bytes(manager_, described.tileShape_p.product());
}

size_t TiledStandIn::number_for(const Shape &cell)
{
    const auto found = std::find_if(shapes_.begin(), shapes_.end(), [&](const Shape &s) { return s.isEqual(cell); });
    if (found != shapes_.end())
        return found - shapes_.begin();

    shapes_.push_back(cell);
    describe(shapes_.size() - 1, cell, manager_.table().nrow());
    return shapes_.size() - 1;
}

void TiledStandIn::survey()
{
    const std::optional<Shape> &fixed = manager_.columns().front()->fixed_shape;
    const Row rows = manager_.table().nrow();
    std::map<size_t, Row> counts;

    if (manager_.stock_type() == TILED_CELL_TYPE) {
        for (Row row = 0; row < rows; row++)
            getHypercube(row);
        return;
    }

    if (fixed)
        counts[number_for(*fixed)] = rows;
    for (Row row = 0; !fixed && row < rows; row++) {
        if (const std::optional<Shape> cell = cell_shape(row))
            counts[number_for(*cell)]++;
    }
    cube(0);
    for (const auto &[number, count] : counts)
        describe(number, shapes_[number], count);
}

casacore::TSMCube *TiledStandIn::getHypercube(casacore::rownr_t row)
{
    const std::optional<Shape> cell = cell_shape(row);

    if (manager_.stock_type() != TILED_CELL_TYPE)
        return cube(cell ? number_for(*cell) : 0);
    if (cell)
        describe(row, *cell, std::nullopt);
    return cube(row);
}

casacore::TSMCube *TiledStandIn::getHypercube(casacore::rownr_t row, Shape &position)
{
    casacore::TSMCube *found = getHypercube(row);

    position = found->cubeShape();
    return found;
}

casacore::DataManager *TiledStandIn::clone() const
{
    return manager_.clone();
}

casacore::String TiledStandIn::dataManagerType() const
{
    return manager_.stock_type();
}

Shape TiledStandIn::defaultTileShape() const
{
    return manager_.default_tile_shape();
}

casacore::Bool TiledStandIn::flush(casacore::AipsIO & /*stream*/, casacore::Bool /*fsync*/)
{
    return false;
}

void TiledStandIn::readHeader(casacore::rownr_t /*rows*/, casacore::Bool /*first_time*/)
{
}

} // namespace dropin
