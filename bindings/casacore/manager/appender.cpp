// Gives numbers to new rows.
#include "appender.hpp"

#include "../cells/failure.hpp"

namespace dropin
{

Appender::Appender(Object &object, Guard &guard) : object_(object), guard_(guard)
{
}

void Appender::start(Row known_rows, bool is_remote)
{
    const Guard::Brief brief(guard_);
    const Json report = object_.query();
    const Json attributes = report["attributes"];
    const Json yes = Json::share(json_true());

    if (is_remote || attributes[TABLE_HOMES].members().size() > 1) {
        if (attributes[TABLE_APPENDER])
            object_.set_attributes(Json::object().set(TABLE_APPENDER, {}));
        way_ = Way::reserving;
        return;
    }

    if (!attributes[TABLE_APPENDER]) {
        const Json same_homes = Json::object().set(TABLE_HOMES, attributes[TABLE_HOMES]);
        object_.set_attributes(Json::object().set(TABLE_APPENDER, yes), Json::object().set("expect", same_homes));
    }
    object_.expect(TABLE_APPENDER, yes, false);

    if (guard_.try_exclusive(GUARD_APPENDERS, 0))
        guard_.state().rows = 0;
    raise_counter(std::max<Row>(report["rows"].integer(), known_rows));
    guard_.share(GUARD_APPENDERS);
    way_ = Way::counting;
}

void Appender::raise_counter(Row rows)
{
    Row counted = guard_.state().rows;

    while (counted < rows && !guard_.state().rows.compare_exchange_weak(counted, rows)) {
    }
}

Row Appender::take(Row count, Row known_rows, bool is_remote)
{
    if (way_ == Way::undecided)
        start(known_rows, is_remote);

    const Row first = way_ == Way::counting ? guard_.state().rows.fetch_add(count)
                                            : object_.put(nullptr, SHORE_APPEND, count, nullptr, {});
    if (first < known_rows)
        object_.throw_changed("it has fewer rows than before");
    return first;
}

void Appender::stop()
{
    if (way_ == Way::counting) {
        object_.expect_nothing_of(TABLE_APPENDER);
        guard_.release(GUARD_APPENDERS);
    }
    way_ = Way::undecided;
}

void Appender::follow(const Json &report, bool may_stop)
{
    if (way_ != Way::counting)
        return;
    if (may_stop && !report["attributes"][TABLE_APPENDER])
        stop();
    else
        raise_counter(report["rows"].integer());
}

} // namespace dropin
