/* Makes up the observation, and lays out its MeasurementSet as suits each stock storage manager. */
#include "observation.h"

extern "C" {
#include "pattern.h"
}

#include <casacore/ms/MeasurementSets/MeasurementSet.h>
#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <casacore/tables/Tables/TableDesc.h>

#include <cmath>
#include <cstring>

using namespace casacore;

namespace
{

constexpr std::array<const char *, 11> integer_names = {"ANTENNA1",       "ANTENNA2", "SCAN_NUMBER",  "ARRAY_ID",
                                                        "FEED1",          "FEED2",    "DATA_DESC_ID", "FIELD_ID",
                                                        "OBSERVATION_ID", "STATE_ID", "PROCESSOR_ID"};
constexpr std::array<const char *, 4> real_names = {"TIME", "TIME_CENTROID", "INTERVAL", "EXPOSURE"};

constexpr size_t most_distinct_rows = 16381; /* far more than the caches hold; later rows repeat them */
constexpr size_t scan_slots = 30;
constexpr double start_time = 5.08e9;
constexpr double slot_seconds = 10;
constexpr double turn_per_slot = 7.3e-4; /* of the Earth, in radians */
constexpr double antenna_spacing = 37;   /* in metres */

constexpr ssize_t tile_bytes = 256 << 10;
constexpr int scalar_bucket_bytes = 32 << 10;
constexpr int array_bucket_bytes = 1 << 20;

IPosition cell_shape()
{
    return {polarisations, channels};
}

/* From -1 to 1. */
float noise(uint32_t bits)
{
    return static_cast<float>(static_cast<int32_t>(bits)) * 0x1p-31F;
}

template <typename Element> void share_cell(Array<Element> &cell, Array<Element> &cells, size_t number)
{
    cell.takeStorage(cell.shape(), cells.data() + number * cell_elements, SHARE);
}

template <typename Element> bool same(const Array<Element> &one, const Array<Element> &other)
{
    return one.shape() == other.shape() && std::memcmp(one.data(), other.data(), one.size() * sizeof(Element)) == 0;
}

TableDesc describe_set(bool direct)
{
    TableDesc description = MS::requiredTableDesc();
    auto option = direct ? ColumnDesc::Direct : ColumnDesc::FixedShape;

    description.removeColumn("FLAG");
    for (auto column : {MS::DATA, MS::FLAG, MS::WEIGHT_SPECTRUM})
        MS::addColumnToDesc(description, column, cell_shape(), option);
    for (const char *column : {"WEIGHT", "SIGMA"})
        description.rwColumnDesc(column).setShape(IPosition{polarisations}, true);
    return description;
}

void bind_large(SetupNewTable &setup, const std::string &layout, const String &column, ssize_t element_bits)
{
    IPosition tile{polarisations, channels, tile_bytes * 8 / element_bits / static_cast<ssize_t>(cell_elements)};

    if (layout == "standard")
        setup.bindColumn(column, StandardStMan("Large" + column, array_bucket_bytes));
    else if (layout == "tiled-column")
        setup.bindColumn(column, TiledColumnStMan("Large" + column, tile));
    else if (layout == "tiled-shape")
        setup.bindColumn(column, TiledShapeStMan("Large" + column, tile));
    else
        throw AipsError("there is no layout " + layout);
}

void bind_columns(SetupNewTable &setup, const std::string &layout)
{
    StandardStMan standard("Standard", scalar_bucket_bytes);

    if (layout == "standard") {
        setup.bindAll(standard);
    } else {
        setup.bindAll(IncrementalStMan("Incremental"));
        for (const char *column : {"ANTENNA1", "ANTENNA2", "UVW", "WEIGHT", "SIGMA", "FLAG_CATEGORY"})
            setup.bindColumn(column, standard);
    }
    bind_large(setup, layout, "DATA", 64);
    bind_large(setup, layout, "FLAG", 1);
    bind_large(setup, layout, "WEIGHT_SPECTRUM", 32);
}

template <typename Value> void put_last(const Table &table, const char *column, const Value &value)
{
    ScalarColumn<Value>(table, column).put(table.nrow() - 1, value);
}

template <typename Element> void put_last_array(const Table &table, const char *column, const Array<Element> &cell)
{
    ArrayColumn<Element>(table, column).put(table.nrow() - 1, cell);
}

void fill_band(MeasurementSet &set)
{
    constexpr double first_frequency = 1.4e9;
    constexpr double width = 1e5;

    Vector<double> frequencies(channels);
    for (int channel = 0; channel < channels; channel++)
        frequencies[channel] = first_frequency + channel * width;

    set.spectralWindow().addRow();
    put_last(set.spectralWindow(), "NUM_CHAN", channels);
    put_last(set.spectralWindow(), "REF_FREQUENCY", first_frequency);
    put_last(set.spectralWindow(), "TOTAL_BANDWIDTH", channels * width);
    put_last_array(set.spectralWindow(), "CHAN_FREQ", frequencies);
    for (const char *column : {"CHAN_WIDTH", "EFFECTIVE_BW", "RESOLUTION"})
        put_last_array(set.spectralWindow(), column, Vector<double>(channels, width));

    set.polarization().addRow();
    put_last(set.polarization(), "NUM_CORR", polarisations);
    put_last_array(set.polarization(), "CORR_TYPE", Vector<int>({9, 10, 11, 12})); /* XX, XY, YX and YY */
    set.dataDescription().addRow();
}

void fill_subtables(MeasurementSet &set)
{
    for (int antenna = 0; antenna < antennas; antenna++) {
        set.antenna().addRow();
        put_last(set.antenna(), "NAME", String::toString(antenna));
        put_last_array(set.antenna(), "POSITION", Vector<double>({3.8e6, 4.4e5 + antenna * antenna_spacing, 5.1e6}));
    }

    set.field().addRow();
    for (const char *column : {"PHASE_DIR", "DELAY_DIR", "REFERENCE_DIR"})
        put_last_array(set.field(), column, Array<double>(IPosition{2, 1}, 1.0));

    set.observation().addRow();
    put_last(set.observation(), "TELESCOPE_NAME", String("WSRT"));
    fill_band(set);
}

} // namespace

Row::Row()
    : uvw(IPosition{3}), weight(IPosition{polarisations}), sigma(IPosition{polarisations}), data(cell_shape()),
      flag(cell_shape()), weight_spectrum(cell_shape())
{
}

bool Row::operator==(const Row &other) const
{
    return integers == other.integers && reals == other.reals && flag_row == other.flag_row && same(uvw, other.uvw) &&
           same(weight, other.weight) && same(sigma, other.sigma) && same(data, other.data) && same(flag, other.flag) &&
           same(weight_spectrum, other.weight_spectrum);
}

Observation::Observation(size_t rows) : distinct_rows(std::min(rows, most_distinct_rows))
{
    IPosition shape{static_cast<ssize_t>(distinct_rows * cell_elements)};
    data.resize(shape);
    flag.resize(shape);
    weight_spectrum.resize(shape);

    for (size_t i = 0; i < data.size(); i++) {
        alignas(uint64_t) std::array<uint32_t, 4> bits{};
        pattern_fill(bits.data(), sizeof bits, i * sizeof bits);

        /* A few samples are interference, so that a flagger has something to find. */
        float gain = bits[3] % 1009 == 0 ? 100 : 1;
        data.data()[i] = Complex(noise(bits[0]), noise(bits[1])) * gain;
        weight_spectrum.data()[i] = 2 + noise(bits[2]);
        flag.data()[i] = bits[3] % 16 == 0;
    }
}

void Observation::describe(size_t number, Row &row)
{
    size_t slot = number / slot_rows;
    int first = 0;
    auto second = static_cast<int>(number % slot_rows) + 1;
    while (second >= antennas)
        second -= antennas - ++first - 1;

    double time = start_time + static_cast<double>(slot) * slot_seconds;
    row.integers = {first, second, static_cast<int>(slot / scan_slots), 0, 0, 0, 0, 0, 0, -1, -1};
    row.reals = {time, time, slot_seconds, slot_seconds};

    double angle = static_cast<double>(slot) * turn_per_slot + first;
    double length = (second - first) * antenna_spacing;
    row.uvw.data()[0] = length * std::cos(angle);
    row.uvw.data()[1] = length * std::sin(angle);
    row.uvw.data()[2] = 0;
    std::fill_n(row.weight.data(), polarisations, static_cast<float>(second));
    std::fill_n(row.sigma.data(), polarisations, 1 / static_cast<float>(second));

    share_cell(row.data, data, number % distinct_rows);
    share_cell(row.flag, flag, number % distinct_rows);
    share_cell(row.weight_spectrum, weight_spectrum, number % distinct_rows);
}

Columns::Columns(const Table &table)
    : flag_row(table, "FLAG_ROW"), uvw(table, "UVW"), weight(table, "WEIGHT"), sigma(table, "SIGMA"),
      data(table, "DATA"), flag(table, "FLAG"), weight_spectrum(table, "WEIGHT_SPECTRUM")
{
    for (const char *name : integer_names)
        integers.emplace_back(table, name);
    for (const char *name : real_names)
        reals.emplace_back(table, name);
}

void Columns::put(size_t number, const Row &row)
{
    for (size_t i = 0; i < integers.size(); i++)
        integers[i].put(number, row.integers[i]);
    for (size_t i = 0; i < reals.size(); i++)
        reals[i].put(number, row.reals[i]);
    flag_row.put(number, row.flag_row);
    uvw.put(number, row.uvw);
    weight.put(number, row.weight);
    sigma.put(number, row.sigma);
    data.put(number, row.data);
    flag.put(number, row.flag);
    weight_spectrum.put(number, row.weight_spectrum);
}

void Columns::get(size_t number, Row &row) const
{
    for (size_t i = 0; i < integers.size(); i++)
        integers[i].get(number, row.integers[i]);
    for (size_t i = 0; i < reals.size(); i++)
        reals[i].get(number, row.reals[i]);
    flag_row.get(number, row.flag_row);
    uvw.get(number, row.uvw);
    weight.get(number, row.weight);
    sigma.get(number, row.sigma);
    data.get(number, row.data);
    flag.get(number, row.flag);
    weight_spectrum.get(number, row.weight_spectrum);
}

Table create_set(const std::string &path, const std::string &layout, size_t rows)
{
    SetupNewTable setup(path, describe_set(layout == "standard"), Table::NewNoReplace);
    bind_columns(setup, layout);

    MeasurementSet set(setup, TableLock(TableLock::PermanentLocking), rows);
    set.createDefaultSubtables(Table::New);
    fill_subtables(set);
    return set;
}
