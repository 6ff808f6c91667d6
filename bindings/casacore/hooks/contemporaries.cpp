// Tells processes that create one table together from one that replaces the table of an earlier process.
#include "contemporaries.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>

namespace dropin
{
namespace
{

constexpr double START_SECONDS = 5;
constexpr double CREATION_SECONDS = 10;

// In /proc/self/stat, counted from the field after the program's name.
constexpr int FIELDS_BEFORE_START = 19;

double seconds_since_boot()
{
    timespec now = {};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// The kernel rounds it down to a tick. It is rounded up here, so that a process is never taken for older than it is.
double own_start()
{
    std::string line;
    std::string skipped;
    double ticks = 0;

    std::getline(std::ifstream("/proc/self/stat"), line);
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    for (int i = 0; i < FIELDS_BEFORE_START; i++)
        fields >> skipped;
    return fields >> ticks ? (ticks + 1) / static_cast<double>(sysconf(_SC_CLK_TCK)) : seconds_since_boot();
}

} // namespace

Creation own_creation(uint64_t fingerprint)
{
    return {fingerprint, getpid(), getppid(), own_start(), seconds_since_boot()};
}

bool is_contemporary(const Creation &theirs, const Creation &ours)
{
    const bool are_kin =
        theirs.process == ours.process || theirs.process == ours.parent || theirs.parent == ours.process;

    return !are_kin && theirs.time >= ours.process_start && theirs.time <= ours.time &&
           ours.time - theirs.time < CREATION_SECONDS && theirs.process_start < ours.process_start + START_SECONDS;
}

} // namespace dropin
