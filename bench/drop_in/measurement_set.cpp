/* Times writing or reading a MeasurementSet, from open to close. It knows only casacore, and so runs unchanged on stock
 * storage and under `shore run`. */
#include "observation.h"

extern "C" {
#include "instruments.h"
}

#include <atomic>
#include <err.h>
#include <filesystem>
#include <functional>
#include <getopt.h>
#include <map>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace casacore;

namespace
{

constexpr size_t writers = 4;
constexpr useconds_t eager_microseconds = 1000;

struct Run {
    std::string action;
    std::string path;
    std::string layout = "tiled-shape";
    size_t rows = 240 * slot_rows;
    uint64_t warm_size = 0;
};

void warm(const Run &run)
{
    warm_memory(std::filesystem::absolute(run.path).parent_path().c_str(), run.warm_size);
}

void time_work(const Run &run, const std::function<void()> &work)
{
    struct measurement measurement = {};

    warm(run);
    measurement_start(&measurement);
    work();
    measurement_stop(&measurement);
    measurement_print(&measurement, run.rows * row_bytes);
}

void time_write(const Run &run, bool growing)
{
    Observation observation(run.rows);

    time_work(run, [&] {
        Table table = create_set(run.path, run.layout, growing ? 0 : run.rows);
        Columns columns(table);
        Row row;
        for (size_t number = 0; number < run.rows; number++) {
            if (growing)
                table.addRow();
            observation.describe(number, row);
            columns.put(number, row);
        }
    });
}

void in_processes(size_t count, const std::function<void(size_t)> &work)
{
    for (size_t number = 0; number < count; number++) {
        pid_t child = fork();
        if (child < 0)
            err(EXIT_FAILURE, "fork");
        if (child == 0) {
            work(number);
            _exit(EXIT_SUCCESS);
        }
    }

    int status = 0;
    bool failed = false;
    while (wait(&status) > 0)
        failed |= status != 0;
    if (failed)
        errx(EXIT_FAILURE, "a process failed");
}

enum class Turns {
    none,  /* casacore's default locking */
    slot,  /* the lock is taken for each time slot */
    eager, /* the lock is taken once, as soon as it is free */
};

void take_turn(Table &table, Turns turns)
{
    if (turns == Turns::slot)
        table.lock();

    /* Left to itself, casacore tries once a second. */
    while (turns == Turns::eager && !table.lock(FileLocker::Write, 1))
        usleep(eager_microseconds);
}

/* Without read locks, stock casacore must not open a table while another process writes it. */
void await_opening(std::atomic<size_t> &opened)
{
    const int most_polls = 10000;

    opened++;
    for (int polls = 0; opened < writers && polls < most_polls; polls++)
        usleep(eager_microseconds);
}

void write_share(const Run &run, Observation &observation, size_t writer, Turns turns, std::atomic<size_t> &opened)
{
    Table table(run.path, TableLock(turns == Turns::none ? TableLock::DefaultLocking : TableLock::UserNoReadLocking),
                Table::Update);
    Columns columns(table);
    Row row;

    if (turns != Turns::none)
        await_opening(opened);
    size_t end = run.rows * (writer + 1) / writers;
    for (size_t number = run.rows * writer / writers; number < end;) {
        size_t turn_end = turns == Turns::slot ? std::min(number + slot_rows, end) : end;
        take_turn(table, turns);
        for (; number < turn_end; number++) {
            observation.describe(number, row);
            columns.put(number, row);
        }
        if (turns != Turns::none)
            table.unlock();
    }
}

void time_writers(const Run &run, Turns turns)
{
    Observation observation(run.rows);
    void *shared =
        mmap(nullptr, sizeof(std::atomic<size_t>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    auto *opened = new (shared) std::atomic<size_t>(0);

    time_work(run, [&] {
        in_processes(1, [&](size_t) { create_set(run.path, run.layout, run.rows); });
        in_processes(writers, [&](size_t writer) { write_share(run, observation, writer, turns, *opened); });
    });
}

Table open_set(const Run &run)
{
    Table table(run.path, TableLock(TableLock::PermanentLocking));
    if (table.nrow() != run.rows)
        errx(EXIT_FAILURE, "%s does not have %zu rows", run.path.c_str(), run.rows);
    return table;
}

void read_rows(const Run &run, const std::function<void(size_t, const Row &)> &use)
{
    Table table = open_set(run);
    Columns columns(table);
    Row row;

    for (size_t number = 0; number < run.rows; number++) {
        columns.get(number, row);
        use(number, row);
    }
}

void time_rows(const Run &run)
{
    time_work(run, [&] { read_rows(run, [](size_t, const Row &) {}); });
}

/* Makes the very calls that time_rows does, so that comparing stays out of the timed part. */
void verify(const Run &run)
{
    Observation observation(run.rows);
    Row expected;

    read_rows(run, [&](size_t number, const Row &row) {
        observation.describe(number, expected);
        if (!(row == expected))
            errx(EXIT_FAILURE, "row %zu is not what was put", number);
    });
}

template <typename Element> bool holds(const Array<Element> &column, size_t number, const Array<Element> &cell)
{
    return std::equal(cell.data(), cell.data() + cell_elements, column.data() + number * cell_elements);
}

void time_columns(const Run &run)
{
    /* Filled, so that their pages are resident before the clock starts. */
    IPosition shape{polarisations, channels, static_cast<ssize_t>(run.rows)};
    Array<Complex> data(shape, Complex(1));
    Array<bool> flag(shape, true);
    Array<float> weight_spectrum(shape, 1);

    time_work(run, [&] {
        Table table = open_set(run);
        Columns columns(table);
        columns.data.getColumn(data);
        columns.flag.getColumn(flag);
        columns.weight_spectrum.getColumn(weight_spectrum);
    });

    Observation observation(run.rows);
    Row row;
    for (size_t number = 0; number < run.rows; number++) {
        observation.describe(number, row);
        if (!holds(data, number, row.data) || !holds(flag, number, row.flag) ||
            !holds(weight_spectrum, number, row.weight_spectrum))
            errx(EXIT_FAILURE, "row %zu of the whole columns is not what was put", number);
    }
}

/* Prints a digest of FLAG, which must have been changed. */
void digest_flags(const Run &run)
{
    Observation observation(run.rows);
    Table table = open_set(run);
    Columns columns(table);
    Row written;
    Array<bool> flag;
    size_t digest = 0;
    bool changed = false;

    for (size_t number = 0; number < run.rows; number++) {
        observation.describe(number, written);
        columns.flag.get(number, flag);
        changed = changed || !holds(flag, 0, written.flag);
        digest = 31 * digest + std::hash<std::string_view>()({reinterpret_cast<char *>(flag.data()), flag.size()});
    }
    if (!changed)
        errx(EXIT_FAILURE, "no flag has changed");
    printf("%zx\n", digest);
}

/* Prints the time of another program, whose output is dropped. */
void time_program(const Run &run, char **command)
{
    time_work(run, [&] {
        in_processes(1, [&](size_t) {
            if (freopen("/dev/null", "w", stdout))
                execvp(command[0], command);
            err(EXIT_FAILURE, "%s", command[0]);
        });
    });
}

[[noreturn]] void usage()
{
    fprintf(stderr,
            "usage: %s ACTION SET [--layout standard|tiled-column|tiled-shape] [--slots COUNT] [--warm BYTES]\n"
            "to make SET: growing, sized, slot-turns, eager-turns or no-turns\n"
            "to read it: rows, columns, verify or flags; `time SET -- COMMAND...` times another program\n",
            program_invocation_name);
    exit(2);
}

/* Leaves optind at what follows the set. */
Run parse_arguments(int argc, char **argv)
{
    static const std::array<option, 4> options = {{
        {"layout", required_argument, nullptr, 'l'},
        {"slots", required_argument, nullptr, 's'},
        {"warm", required_argument, nullptr, 'w'},
    }};
    Run run;

    for (int option; (option = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
        if (option == 'l')
            run.layout = optarg;
        else if (option == 's')
            run.rows = parse_count(optarg) * slot_rows;
        else if (option == 'w')
            run.warm_size = parse_count(optarg);
        else
            usage();
    }
    if (argc - optind < 2 || run.rows == 0)
        usage();

    run.action = argv[optind++];
    run.path = argv[optind++];
    return run;
}

} // namespace

int main(int argc, char **argv)
try {
    Run run = parse_arguments(argc, argv);
    const std::map<std::string, std::function<void()>> actions = {
        {"growing", [&] { time_write(run, true); }},
        {"sized", [&] { time_write(run, false); }},
        {"slot-turns", [&] { time_writers(run, Turns::slot); }},
        {"eager-turns", [&] { time_writers(run, Turns::eager); }},
        {"no-turns", [&] { time_writers(run, Turns::none); }},
        {"rows", [&] { time_rows(run); }},
        {"columns", [&] { time_columns(run); }},
        {"verify", [&] { verify(run); }},
        {"flags", [&] { digest_flags(run); }},
        {"time", [&] { time_program(run, argv + optind); }},
    };

    if (!actions.count(run.action) || (run.action == "time") != (optind < argc))
        usage();
    actions.at(run.action)();
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    errx(EXIT_FAILURE, "%s", error.what());
}
