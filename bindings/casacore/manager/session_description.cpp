// How a session keeps columns and keywords in the store, and follows other processes that change them.
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/PlainColumn.h>

#include "../cells/text.hpp"
#include "alignment.hpp"
#include "keywords.hpp"
#include "locks.hpp"
#include "manager.hpp"
#include "merge.hpp"
#include "session.hpp"

namespace dropin
{
namespace
{

// casacore does not tell a manager of a rename.
void learn_column_names(const casacore::ColumnSet &set)
{
    for (const auto &[name, any] : set.colMap_p) {
        auto *column = static_cast<casacore::PlainColumn *>(any);
        if (as_manager(column->dataManager()))
            column->dataManagerColumn()->setColumnName(name);
    }
}

bool keeps_all_columns(const Description &before, const Description &after)
{
    const Json ids = after.column_ids();
    const auto former = before.column_ids().members();

    return std::all_of(former.begin(), former.end(), [&](const auto &one) { return ids[one.first] == one.second; });
}

} // namespace

// For a scope in which the session itself has casacore write or change the table.
class Session::Busy
{
  public:
    explicit Busy(Session &session)
        : flag_(session.is_busy_), before_(std::exchange(flag_, true)), hidden_(session.table_)
    {
    }
    Busy(const Busy &) = delete;
    Busy &operator=(const Busy &) = delete;
    ~Busy()
    {
        flag_ = before_;
    }

  private:
    bool &flag_;
    bool before_;
    HiddenLock hidden_;
};

void Session::write_latest_files()
{
    const Guard::Brief brief(guard_);

    home_.write_files(Description::reported(object_.query()).files);
}

void Session::throw_outdated() const
{
    throw Outdated(SHORE_CHANGED, "the description in " + home_.directory() +
                                      " was behind the store's, and has been brought up to date; open it again");
}

// table.dat is behind after a crash, or after a change through another directory. Often only the rows differ.
void Session::check_loaded_description(json_int_t revision)
{
    if (revision == base_.revision)
        return;

    const std::string &directory = home_.directory();
    const bool fits =
        serialize_desc(*table_.tdescPtr_p, directory) == serialize_desc(*base_.columns_and_keywords(table_), directory);
    if (!fits || access(directory.c_str(), W_OK) == 0)
        write_latest_files();
    if (!fits)
        throw_outdated();
}

Row Session::opened(Manager &manager)
{
    const Json ids = base_.column_ids();

    if (managers_.empty())
        rows_.set_count(has_stock_columns() ? table_.colSetPtr_p->nrow() : rows_.count(), &manager);
    managers_.push_back(&manager);

    for (const auto &column : manager.columns()) {
        if (ids[encode_text(column->columnName())].text() != column->id) {
            delete std::exchange(table_.lockPtr_p, nullptr);
            throw_outdated();
        }
        column->put_end = rows_.count();
        column->bind(*this, object_, stored_columns_);
    }
    return rows_.count();
}

// A column is described before it is made in the object, or it would be taken for garbage.
void Session::added_columns(Manager &manager)
{
    const bool is_own_change = stage_ == Stage::open && !is_busy_;

    if (std::find(managers_.begin(), managers_.end(), &manager) == managers_.end())
        managers_.push_back(&manager);
    if (is_own_change) {
        attend();
        save_description();
    }

    for (const auto &column : manager.columns()) {
        if (column->is_bound())
            continue;
        if (stage_ == Stage::joining)
            column->id = base_.column_ids()[encode_text(column->columnName())].text();
        if (column->id.empty())
            throw Failure(SHORE_CHANGED, "another process has removed the column " + std::string(column->columnName()));

        column->put_end = is_busy_ ? rows_.count() : 0;
        column->bind(*this, object_, stored_columns_);
        if (is_own_change)
            column->create();
    }
}

void Session::prepared()
{
    if (is_busy_ || stage_ == Stage::joining)
        return;

    if (stage_ == Stage::creating) {
        stage_ = Stage::open;
        for (casacore::uInt i = 0; i < table_.tdescPtr_p->ncolumn(); i++) {
            casacore::PlainColumn *column = table_.colSetPtr_p->getColumn(i);
            if (as_manager(column->dataManager()))
                static_cast<Column *>(column->dataManagerColumn())->create();
        }
        rows_.reserve();
        save_description();
    }
    if (has_stock_columns())
        object_.table_rows = table_.colSetPtr_p->nrow();
    else if (is_shared())
        relax_lock(table_);
}

// What this process has described is where it started from, so that all that the creator has done since is merged in.
void Session::finish_joining()
{
    stage_ = Stage::open;
    base_ = describe(-1);
    refresh();
    for (Column *column : columns())
        column->put_end = 0;
}

Json Session::column_attributes(const Column &column) const
{
    Json attributes = Json::object().set(COLUMN_ID, Json::of(column.id));

    if (stage_ != Stage::closed && table_.tdescPtr_p->isColumn(column.columnName())) {
        const casacore::TableRecord &keywords = table_.tdescPtr_p->columnDesc(column.columnName()).keywordSet();
        attributes.set(KEYWORDS, keywords_to_json(keywords, home_.directory()));
    }
    return attributes;
}

Description Session::describe(json_int_t revision)
{
    const Busy busy(*this);
    const json_int_t saved = std::exchange(written_revision_, revision);

    learn_column_names(*table_.colSetPtr_p);
    Description description = Description::of(table_, revision);
    written_revision_ = saved;
    return description;
}

void Session::merge(const Json &report)
{
    const Description theirs = Description::reported(report);

    if (theirs.revision == base_.revision)
        return;
    if (is_shared()) {
        const Busy busy(*this);
        merge_description(table_, base_, theirs, merged_columns_);
    } else if (base_.column_ids() != theirs.column_ids()) {
        object_.throw_changed(home_.directory());
    }
    base_ = theirs;
    written_revision_ = theirs.revision;
}

bool Session::take_over_column(const std::string &name)
{
    return merged_columns_.erase(name) > 0;
}

void Session::save_description(bool even_if_same)
{
    follow_rename();

    const Description ours = describe(base_.revision);
    if (ours.has_files_of(base_) && !even_if_same)
        return;

    const bool renames = !keeps_all_columns(base_, ours);
    if (renames)
        begin_exclusive();
    else
        begin_change();

    if (!save_over_others(renames ? new_id() : epoch_))
        return;
    has_new_description_ = true;
    if (renames) {
        stored_columns_ = object_.query_with_columns()["columns"];
        align_columns();
        end_exclusive();
    }
    announce();
    show_column_keywords();
}

// Where casacore is writing table.dat itself, nothing can be merged. It returns false if nothing needed to be.
bool Session::save_over_others(const Json &epoch)
{
    const Guard::Brief brief(guard_);

    for (;;) {
        const Description next = describe(base_.revision + 1);
        const Json keywords = keywords_to_json(table_.tdescPtr_p->keywordSet(), home_.directory());
        const Json options = Json::object()
                                 .set("attributes", Json::object().set(KEYWORDS, keywords).set(TABLE_EPOCH, epoch))
                                 .set("expect", Json::object().set(TABLE_EPOCH, epoch_));

        if (home_.describe(base_.revision, next.files, next.managers, options)) {
            take_epoch(epoch);
            base_ = next;
            written_revision_ = next.revision;
            home_.write_files(next.files);
            return true;
        }

        const Json report = object_.query_with_columns();
        check_epoch(report);
        if (Description::reported(report).revision == base_.revision)
            object_.throw_changed(error_message());
        if (!is_shared()) {
            has_outdated_files_ = true;
            if (table_.tableChanged_p || base_.column_ids() != next.column_ids() || !base_.has_info_of(table_))
                throw Failure(SHORE_CHANGED, "another process has changed the columns or keywords of " +
                                                 home_.directory() + " at the same time; open it again");
            return false;
        }
        stored_columns_ = report["columns"];
        merge(report);
    }
}

void Session::show_column_keywords()
{
    for (Column *column : columns()) {
        const std::string &name = column->name_in_object();
        const Json attributes = column_attributes(*column);
        const Json shown = column->shown_attributes ? column->shown_attributes : stored_columns_[name]["attributes"];

        if (shown && shown[KEYWORDS] != attributes[KEYWORDS]) {
            object_.put(name.c_str(), 0, 0, nullptr, Json::object().set("attributes", attributes));
            column->shown_attributes = attributes;
        }
    }
}

// A process that has opened the table meanwhile knows the old names, so the epoch changes once more.
void Session::align_columns()
{
    if (is_aligned(stored_columns_, base_.column_ids()))
        return;

    begin_exclusive();
    const Json report = object_.query_with_columns();
    const Json epoch = new_id();
    align(object_, report["columns"], Description::reported(report).column_ids());
    object_.set_attributes(Json::object().set(TABLE_EPOCH, epoch));
    take_epoch(epoch);
    end_exclusive();

    stored_columns_ = object_.query_with_columns()["columns"];
    bind_columns();
}

} // namespace dropin
