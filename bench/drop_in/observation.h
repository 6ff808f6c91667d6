/* A made-up observation, which any process can compute again, and the MeasurementSet that holds it. */
#ifndef SHORE_BENCH_OBSERVATION_H
#define SHORE_BENCH_OBSERVATION_H

#include <casacore/casa/Arrays/Array.h>
#include <casacore/casa/BasicSL/Complex.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>

#include <array>
#include <string>
#include <vector>

constexpr int antennas = 27;
constexpr int channels = 256;
constexpr int polarisations = 4;
constexpr size_t cell_elements = channels * polarisations;
constexpr size_t slot_rows = antennas * (antennas - 1) / 2;

/* Of DATA, FLAG and WEIGHT_SPECTRUM in memory. The other columns are not counted. */
constexpr size_t row_bytes = cell_elements * (sizeof(casacore::Complex) + sizeof(bool) + sizeof(float));

/* One row of the main table, with all its required columns but FLAG_CATEGORY. */
struct Row {
    Row();
    bool operator==(const Row &other) const;

    std::array<int, 11> integers{};
    std::array<double, 4> reals{};
    bool flag_row = false;
    casacore::Array<double> uvw;
    casacore::Array<float> weight, sigma;
    casacore::Array<casacore::Complex> data;
    casacore::Array<bool> flag;
    casacore::Array<float> weight_spectrum;
};

class Observation
{
  public:
    explicit Observation(size_t rows);

    /* The large cells of `row` come to share this object's memory. */
    void describe(size_t number, Row &row);

  private:
    size_t distinct_rows;
    casacore::Array<casacore::Complex> data;
    casacore::Array<bool> flag;
    casacore::Array<float> weight_spectrum;
};

struct Columns {
    explicit Columns(const casacore::Table &table);
    void put(size_t number, const Row &row);
    void get(size_t number, Row &row) const;

    std::vector<casacore::ScalarColumn<int>> integers;
    std::vector<casacore::ScalarColumn<double>> reals;
    casacore::ScalarColumn<bool> flag_row;
    casacore::ArrayColumn<double> uvw;
    casacore::ArrayColumn<float> weight, sigma;
    casacore::ArrayColumn<casacore::Complex> data;
    casacore::ArrayColumn<bool> flag;
    casacore::ArrayColumn<float> weight_spectrum;
};

/* With its subtables filled, and locked until it is closed. `layout` is standard, tiled-column or tiled-shape. */
casacore::Table create_set(const std::string &path, const std::string &layout, size_t rows);

#endif
