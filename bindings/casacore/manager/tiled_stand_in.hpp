// Answers ROTiledStManAccessor, which images need, with the hypercubes that a tiled manager would have.
#pragma once

#include <casacore/tables/DataMan/TiledStMan.h>

#include "manager.hpp"

namespace dropin
{

class TiledStandIn final : public casacore::TiledStMan
{
  public:
    explicit TiledStandIn(Manager &manager);

    // Brings the hypercubes up to date. Those that exist stay where they are, since callers keep references.
    void survey();

    casacore::DataManager *clone() const override;
    casacore::String dataManagerType() const override;
    Shape defaultTileShape() const override;
    casacore::TSMCube *getHypercube(casacore::rownr_t row) override;
    casacore::TSMCube *getHypercube(casacore::rownr_t row, Shape &position) override;

  private:
    casacore::Bool flush(casacore::AipsIO &stream, casacore::Bool fsync) override;
    void readHeader(casacore::rownr_t rows, casacore::Bool first_time) override;

    std::optional<Shape> cell_shape(Row row) const;
    casacore::TSMCube *cube(size_t number);
    void describe(size_t number, const Shape &cell, std::optional<Row> rows);
    size_t number_for(const Shape &cell);

    Manager &manager_;
    std::vector<Shape> shapes_; // by number of the hypercube, unless each row has its own
};

} // namespace dropin
