// ShoreStMan, the storage manager.
#include "manager.hpp"

#include <casacore/casa/IO/AipsIO.h>
#include <casacore/casa/version.h>
#include <casacore/tables/DataMan/ISMBase.h>
#include <casacore/tables/DataMan/ISMIndex.h>
#include <casacore/tables/DataMan/IncrementalStMan.h>
#include <casacore/tables/DataMan/StandardStMan.h>
#include <casacore/tables/Tables/ColumnSet.h>

#include "../cells/failure.hpp"
#include "../cells/text.hpp"
#include "keywords.hpp"
#include "session.hpp"
#include "tiled_stand_in.hpp"

namespace dropin
{
namespace
{

using casacore::DataManagerColumn;
using casacore::Record;
using casacore::String;

constexpr const char *TILE_SHAPE = "DEFAULTTILESHAPE";
constexpr const char *CACHE_SIZE = "MaxCacheSize";

// What a stock manager is made from. The rest of its SPEC tells of its files.
constexpr const char *SETTINGS[] = {"BUCKETSIZE", "BUCKETROWS", "PERSCACHESIZE", TILE_SHAPE, "MAXIMUMCACHESIZE"};

casacore::DataManager *make_manager(const String &name, const Record &spec)
{
    return new Manager(name, spec);
}

// An IncrementalStMan that is asked about its buckets would read their index from its file, so it gets an empty one.
std::unique_ptr<casacore::DataManager> without_file(casacore::DataManager *stock)
{
    std::unique_ptr<casacore::DataManager> manager(stock);

    if (auto *incremental = dynamic_cast<casacore::ISMBase *>(stock)) {
        incremental->index_p = new casacore::ISMIndex(incremental);
        incremental->index_p->nused_p = 0;
    }
    return manager;
}

casacore::PlainTable &table_of(const Manager &manager)
{
    auto *table = dynamic_cast<casacore::PlainTable *>(manager.table().baseTablePtr());

    if (!table)
        throw Failure(SHORE_UNSUPPORTED, "only a plain table can use ShoreStMan");
    return *table;
}

std::shared_ptr<Session> find_session(const Manager &manager)
{
    Session *session = session_of(*table_of(manager).colSetPtr_p);

    return session ? session->shared_from_this() : nullptr;
}

} // namespace

Manager::Manager(const String &name, const Record &spec) : name_(name)
{
    take_spec(spec);
}

Manager::Manager(const String &name, const Json &described) : Manager(name, settings_from_json(described["spec"]))
{
    expected_ids_ = described["columns"];
}

Manager::~Manager()
{
    if (session_)
        session_->close(false);
}

bool Manager::can_stand_for(const std::string &type)
{
    const auto types = {STANDARD_TYPE,   INCREMENTAL_TYPE,  AIPSIO_TYPE,
                        TILED_CELL_TYPE, TILED_COLUMN_TYPE, TILED_SHAPE_TYPE};

    return std::find(types.begin(), types.end(), type) != types.end();
}

void Manager::take_spec(const Record &spec)
{
    const Json given = settings_to_json(spec);

    stock_type_ = given[STOCK_TYPE] ? given[STOCK_TYPE].text() : STANDARD_TYPE;
    if (!can_stand_for(stock_type_))
        throw Failure(SHORE_INVALID, "the StockType of ShoreStMan cannot be " + stock_type_);
    is_tiled_ = stock_type_.rfind("Tiled", 0) == 0;

    settings_ = Json::object().set(STOCK_TYPE, Json::of(stock_type_));
    for (const char *key : SETTINGS) {
        if (given[key])
            settings_.set(key, given[key]);
    }
    cache_size_ = static_cast<int>(given[is_tiled_ ? "MAXIMUMCACHESIZE" : "PERSCACHESIZE"].integer());
}

Json Manager::to_json() const
{
    Json ids = Json::object();

    for (const auto &column : columns_)
        ids.set(encode_text(column->columnName()), Json::of(column->id));
    return Json::object().set("name", Json::of(encode_text(name_))).set("spec", settings_).set("columns", ids);
}

void Manager::expect_columns(const Json &ids)
{
    expected_ids_ = ids;
}

bool Manager::carries_cells() const
{
    return stock_type_ == INCREMENTAL_TYPE;
}

bool Manager::can_change_shapes() const
{
    return !is_tiled_ || stock_type_ == TILED_CELL_TYPE;
}

Shape Manager::default_tile_shape() const
{
    const Record settings = settings_from_json(settings_);

    return settings.isDefined(TILE_SHAPE) ? Shape(settings.asArrayInt(TILE_SHAPE)) : Shape();
}

// Tiles mean nothing here, but programs choose their order of work by them, and an export uses them.
void Manager::suggest_tile_shape(const Shape &shape)
{
    if (!is_tiled_ || shape.empty() || (stock_type_ != TILED_CELL_TYPE && !default_tile_shape().empty()))
        return;

    Record suggested;
    suggested.define(TILE_SHAPE, shape.asVector());
    const Json settings = settings_.with(settings_to_json(suggested));
    if (settings != settings_) {
        settings_ = settings;
        table_of(*this).setTableChanged();
    }
}

Shape Manager::tile_shape(Row row)
{
    return is_tiled_ ? tiles().tileShape(row) : Shape();
}

TiledStandIn &Manager::tiles()
{
    if (!stand_in_)
        stand_in_ = std::make_unique<TiledStandIn>(*this);
    return static_cast<TiledStandIn &>(*stand_in_);
}

casacore::DataManager &Manager::stand_in()
{
    if (is_tiled_)
        tiles().survey();
    else if (!stand_in_)
        stand_in_ = without_file(getCtor(stock_type_)(name_, settings_from_json(settings_)));
    return *stand_in_;
}

casacore::DataManager *Manager::clone() const
{
    return new Manager(name_, Json::object().set("spec", settings_).set("columns", expected_ids_));
}

String Manager::dataManagerType() const
{
    return MANAGER_TYPE;
}

String Manager::dataManagerName() const
{
    return name_;
}

Record Manager::dataManagerSpec() const
{
    Record spec = is_tiled_ && session_ ? const_cast<Manager *>(this)->stand_in().dataManagerSpec() : Record();

    spec.merge(getProperties(), Record::OverwriteDuplicates);
    spec.merge(settings_from_json(settings_), Record::OverwriteDuplicates);
    return spec;
}

Record Manager::getProperties() const
{
    Record properties;

    properties.define(CACHE_SIZE, cache_size_);
    return properties;
}

void Manager::setProperties(const Record &properties)
{
    if (properties.isDefined(CACHE_SIZE))
        cache_size_ = properties.asInt(CACHE_SIZE);
}

casacore::Bool Manager::canAddRow() const
{
    return true;
}

casacore::Bool Manager::canRemoveRow() const
{
    return true;
}

// casacore puts a column without a manager into the first that takes it.
casacore::Bool Manager::canAddColumn() const
{
    return !is_tiled_ && !carries_cells();
}

casacore::Bool Manager::canRemoveColumn() const
{
    return true;
}

void Manager::deleteManager()
{
    std::exchange(session_, nullptr)->removing_manager(*this);
}

DataManagerColumn *Manager::makeScalarColumn(const String & /*name*/, int type, const String & /*type_id*/)
{
    return columns_.emplace_back(std::make_unique<Column>(*this, type, Column::Kind::scalar)).get();
}

DataManagerColumn *Manager::makeDirArrColumn(const String & /*name*/, int type, const String & /*type_id*/)
{
    return columns_.emplace_back(std::make_unique<Column>(*this, type, Column::Kind::direct_array)).get();
}

DataManagerColumn *Manager::makeIndArrColumn(const String & /*name*/, int type, const String & /*type_id*/)
{
    return columns_.emplace_back(std::make_unique<Column>(*this, type, Column::Kind::indirect_array)).get();
}

// Gives the new columns their ids. The columns of a tiled manager have one shape, so one that is fixed holds for all.
void Manager::settle_columns()
{
    for (const auto &column : columns_) {
        if (column->id.empty()) {
            const Json expected = expected_ids_[encode_text(column->columnName())];
            column->id = (expected ? expected : new_id()).text();
        }
        for (size_t i = 0; is_tiled_ && !column->fixed_shape && i < columns_.size(); i++)
            column->fixed_shape = columns_[i]->fixed_shape;
    }
}

void Manager::addColumn(DataManagerColumn * /*column*/)
{
    settle_columns();
    session_->added_columns(*this);
}

void Manager::removeColumn(DataManagerColumn *column)
{
    columns_.erase(
        std::find_if(columns_.begin(), columns_.end(), [&](const auto &own) { return own.get() == column; }));
    expected_ids_ = {};
    decrementNcolumn();
}

// casacore tells every manager of what concerns the whole table, and the first one passes it on.
bool Manager::leads() const
{
    return session_->leader() == this;
}

void Manager::addRow64(casacore::rownr_t rows)
{
    if (leads())
        session_->add_rows(rows);
}

void Manager::removeRow64(casacore::rownr_t row)
{
    if (leads())
        session_->remove_row(row);
}

void Manager::create64(casacore::rownr_t /*rows*/)
{
    settle_columns();
    session_ = find_session(*this);
    if (!session_)
        session_ = Session::create(table_of(*this));

    // casacore destroys a manager that could not be added, which must not close the table.
    try {
        session_->added_columns(*this);
    } catch (...) {
        deleteManager();
        throw;
    }
}

casacore::rownr_t Manager::open64(casacore::rownr_t /*rows*/, casacore::AipsIO &stream)
{
    String text;

    stream.getstart(MANAGER_TYPE);
    stream >> text;
    stream.getend();

    const Json described = Json::parse(text);
    session_ = find_session(*this);
    if (!session_)
        session_ = Session::open(table_of(*this), described["revision"].integer());

    name_ = decode_text(described["name"].text());
    take_spec(settings_from_json(described["spec"]));
    expected_ids_ = described["columns"];
    settle_columns();
    return session_->opened(*this);
}

casacore::rownr_t Manager::resync64(casacore::rownr_t rows)
{
    return leads() ? session_->resync(rows) : rows;
}

void Manager::prepare()
{
    session_->prepared();
}

casacore::Bool Manager::flush(casacore::AipsIO &stream, casacore::Bool /*fsync*/)
{
    const bool changed = leads() && session_->flush_for_casacore();

    stream.putstart(MANAGER_TYPE, TABLE_FORMAT);
    stream << String(to_json().set("revision", Json::of(session_->revision())).dump());
    stream.putend();
    return changed;
}

Manager *as_manager(void *manager)
{
    auto *any = static_cast<casacore::DataManager *>(manager);

    return typeid(*any) == typeid(Manager) ? static_cast<Manager *>(any) : nullptr;
}

std::vector<Manager *> managers_of(const casacore::ColumnSet &set)
{
    std::vector<Manager *> managers;

    for (void *any : set.blockDataMan_p) {
        if (Manager *manager = as_manager(any))
            managers.push_back(manager);
    }
    return managers;
}

bool holds_cells(const casacore::DataManager &manager)
{
    return manager.isStorageManager() && manager.dataManagerType() != MEMORY_TYPE;
}

bool has_stock_managers(const casacore::ColumnSet &set)
{
    return std::any_of(set.blockDataMan_p.begin(), set.blockDataMan_p.end(), [](void *any) {
        return !as_manager(any) && holds_cells(*static_cast<const casacore::DataManager *>(any));
    });
}

Session *session_of(const casacore::ColumnSet &set)
{
    for (void *any : set.blockDataMan_p) {
        if (const Manager *manager = as_manager(any); manager && manager->session())
            return manager->session();
    }
    return nullptr;
}

} // namespace dropin

// The manager uses private members of casacore, which another version may lay out otherwise.
void register_shorestman()
{
    if (strcmp(casacore::getVersion(), CASACORE_VERSION) != 0)
        throw dropin::Failure(SHORE_UNSUPPORTED, std::string("ShoreStMan was built for casacore " CASACORE_VERSION
                                                             ", but this program uses ") +
                                                     casacore::getVersion() + "; build SHORE again");
    casacore::DataManager::registerCtor(dropin::MANAGER_TYPE, dropin::make_manager);
}
