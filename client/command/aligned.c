/* Lines of cells, printed in aligned columns. */
#include "aligned.h"

#include <sys/param.h>

#include "output.h"

/* One long name must not push all other lines apart. */
enum {
    MOST_COLUMNS = 16,
    WIDEST = 40
};

static int width_of(json_t *cell)
{
    int width = 0;

    for (const char *next = json_string_value(cell); next && *next; next++)
        width += (*next & 0xc0) != 0x80;
    return MIN(width, WIDEST);
}

static void print_line(const char *alignments, const int *widths, json_t *line)
{
    size_t index;
    json_t *cell;

    json_array_foreach(line, index, cell) {
        int padding = widths[index] - width_of(cell);
        bool right = alignments[index] == '>';

        printf("  %*s", right ? padding : 0, "");
        output_text(stdout, json_string_value(cell));
        printf("%*s", right || index + 1 == json_array_size(line) ? 0 : padding, "");
    }
    putchar('\n');
}

void aligned_print(const char *title, const char *alignments, json_t *lines)
{
    int widths[MOST_COLUMNS] = {0};
    size_t index;
    json_t *line;

    if (json_array_size(lines) < 2)
        return;
    json_array_foreach(lines, index, line) {
        for (size_t i = 0; i < json_array_size(line); i++)
            widths[i] = MAX(widths[i], width_of(json_array_get(line, i)));
    }

    puts(title);
    json_array_foreach(lines, index, line)
        print_line(alignments, widths, line);
    putchar('\n');
}
