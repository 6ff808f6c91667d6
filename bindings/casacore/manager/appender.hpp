// Gives numbers to new rows, so that no two processes get the same.
#pragma once

#include "../cells/object.hpp"
#include "guard.hpp"

namespace dropin
{

// A transaction for each row would be slow. So while the object has one home, and that is on the store's host, its
// processes count in the guard and reserve at a flush. Their puts expect TABLE_APPENDER, which any other appender
// clears.
class Appender
{
  public:
    Appender(Object &object, Guard &guard);

    // Returns the first of `count` rows, which is at least `known_rows`.
    Row take(Row count, Row known_rows, bool is_remote);

    // The next take() starts from what the object then has.
    void stop();

    // Takes account of the object as it was just queried.
    void follow(const Json &report, bool may_stop);

  private:
    enum class Way {
        undecided,
        counting,
        reserving
    };

    void start(Row known_rows, bool is_remote);
    void raise_counter(Row rows);

    Object &object_;
    Guard &guard_;
    Way way_ = Way::undecided;
};

} // namespace dropin
